"""Reaching the live servers that a run names."""

import os
import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from string import Template

from route_parity.core.errors import ParityError
from route_parity.core.secrets import HIDDEN, public_url
from route_parity.engines.server import Server, connect
from route_parity.runner.invocation import split_url_prefix
from route_parity.runner.settings import Settings
from route_parity.system.endpoint import Access

LIVE_CONCURRENCY = 2
DEFAULT_KEY_VARIABLE = "ROUTE_PARITY_API_KEY"
# What looks unlike a variable's name may be the key itself.
_VARIABLE = re.compile(r"[A-Z]{1,12}\d?(_[A-Z0-9]{1,12})*")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+")


def _values_for(url: str, urls: Sequence[str], values: Sequence[str]) -> list[str]:
    """Those for all servers, then those for this one."""
    pairs = [split_url_prefix(value) for value in values]
    for named, _ in pairs:
        if named and named not in map(public_url, urls):
            raise ParityError(f"a setting is for {named}, which is not one of this run's URLs")
    return [value for wanted in (None, public_url(url)) for named, value in pairs if named == wanted]


def _api_key(url: str, urls: Sequence[str], settings: Settings) -> str | None:
    if len(urls) > 1 and any(split_url_prefix(value)[0] is None for value in settings.api_key_envs):
        raise ParityError("with several servers, say whose key it is: --api-key-env URL=VARIABLE")
    names = _values_for(url, urls, settings.api_key_envs)
    if not names:
        return os.environ.get(DEFAULT_KEY_VARIABLE, "").strip() or None if len(urls) == 1 else None
    if not (key := os.environ.get(names[-1], "").strip()):
        name = names[-1] if _VARIABLE.fullmatch(names[-1]) else "it"
        raise ParityError(f"--api-key-env takes the name of an environment variable, and {name} is not set")
    return key


def _header(text: str) -> tuple[str, str]:
    name, colon, value = (part.strip() for part in text.partition(":"))
    if not colon or not _HEADER_NAME.fullmatch(name):
        raise ParityError("--header takes `Name: value`")
    if value == HIDDEN:
        raise ParityError(f"reports do not keep the value of the header {name}: put it in place of {HIDDEN}")
    if missing := [each for each in Template(value).get_identifiers() if each not in os.environ]:
        variable = missing[0] if _VARIABLE.fullmatch(missing[0]) else "that follows its `$`"
        raise ParityError(f"the header {name} needs the environment variable {variable}, which is not set")
    return name, Template(value).safe_substitute(os.environ)


def reach(url: str, urls: Sequence[str], settings: Settings) -> AbstractContextManager[Server]:
    """`urls` are all that the run names."""
    models, bundles = (_values_for(url, urls, each) for each in (settings.served_models, settings.ca_bundles))
    headers = dict(map(_header, _values_for(url, urls, settings.headers)))
    return connect(
        url,
        Access(_api_key(url, urls, settings), headers, bundles[-1] if bundles else None),
        models[-1] if models else None,
        timeout=settings.timeout,
        retries=settings.retries,
        concurrency=settings.concurrency or LIVE_CONCURRENCY,
    )
