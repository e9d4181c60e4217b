import pytest

from route_parity.core.errors import ParityError
from route_parity.engines.sglang.flags import with_template_defaults


@pytest.mark.parametrize("value", [["{SECRET"], ['"SECRET"'], []])
def test_template_defaults_that_are_no_object_are_refused_unquoted(value):
    with pytest.raises(ParityError, match=r"takes a JSON object(?!.*SECRET)"):
        with_template_defaults(["--default-chat-template-kwargs", *value])
