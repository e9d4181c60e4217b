"""A setting's secrets are refused, or hidden and then asked for."""

import pytest

import route_parity
from route_parity.core.errors import ParityError
from route_parity.runner.invocation import ReproCommand, differences
from route_parity.runner.settings import Settings
from sample_secrets import SHOWN_URL, URL


@pytest.mark.parametrize("name", ["models", "sie", "releases", "families", "served_models", "ca_bundles"])
def test_a_setting_that_has_no_use_for_credentials_refuses_them(name):
    value = URL.partition("?")[0]
    with pytest.raises(ParityError, match=r"^--[\w-]+ does not take a URL with a user, a password or a query$"):
        route_parity.Checker(**{name: value})


@pytest.mark.parametrize("name", ["template_kwargs", "renderer_options"])
def test_a_hidden_option_is_asked_for(name):
    settings = Settings(**{name: {"link": [URL]}})
    assert "SECRET" not in ReproCommand(settings, Settings(), None)("a/1/b")
    public = differences(settings, Settings())
    assert public == {name: {"link": [SHOWN_URL]}}
    with pytest.raises(ParityError, match=r"put the real value in place of \[hidden\]"):
        route_parity.Checker(**public)
