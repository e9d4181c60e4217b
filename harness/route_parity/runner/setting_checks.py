"""Settings that are refused before anything quotes them."""

import os
from collections.abc import Iterator

from msgspec.structs import fields

from route_parity.core.errors import ParityError
from route_parity.core.secrets import HIDDEN, hide_in_addresses, hide_in_urls, split_url_prefix
from route_parity.runner.invocation import flag_of, server_flags
from route_parity.runner.settings import Settings

_MAY_HOLD_CREDENTIALS = ("url", "routes", "server_args", "template_kwargs", "renderer_options", "headers")
_FOR_ONE_SERVER = ("served_models", "api_key_envs", "ca_bundles")
# No such name or version looks like `user:password@host`, though a file's name may.
_NAMES = ("families", "models", "releases", "sie")


def _values(settings: Settings) -> Iterator[tuple[str, str]]:
    for name in (field.name for field in fields(Settings)):
        value = server_flags(settings) if name == "server_args" else getattr(settings, name)
        for each in value if isinstance(value, tuple) else [value]:
            yield name, str(each)


def _has_credentials(name: str, value: str) -> bool:
    if name in _MAY_HOLD_CREDENTIALS or os.path.exists(value):  # noqa: PTH110 - a value may be too long for a path
        return False
    if name in _FOR_ONE_SERVER:
        value = split_url_prefix(value)[1]
    return value != (hide_in_addresses(value) if name in _NAMES else hide_in_urls(value))


def check_secrets(settings: Settings) -> None:
    """Refuse the `[hidden]` of a pasted `repro` line, and credentials in a setting that has no use for them."""
    for name, value in _values(settings):
        # Connecting names the header whose value is missing.
        if HIDDEN in value and name != "headers":
            raise ParityError(f"reports do not keep all of {flag_of(name)}: put the real value in place of {HIDDEN}")
        if _has_credentials(name, value):
            raise ParityError(f"{flag_of(name)} does not take a URL with a user, a password or a query")
