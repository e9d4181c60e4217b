import pytest

import route_parity
from route_parity.core.errors import ParityError
from sample_secrets import URL
from support import own_family


def test_a_manifests_model_takes_no_credentials(tmp_path):
    own_family(tmp_path, "", model=URL)
    with pytest.raises(ParityError, match=r"mine.yaml:1: `model` is a repo's name(?!.*SECRET)"):
        route_parity.Checker(family_paths=(str(tmp_path),))
