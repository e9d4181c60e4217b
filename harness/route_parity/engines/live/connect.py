"""Reaching the live servers that a run names."""

import os
import re
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from string import Template
from threading import Semaphore

from route_parity.core.errors import ParityError
from route_parity.core.secrets import HIDDEN, public_url, split_url_prefix
from route_parity.engines.base.engine import Engine
from route_parity.engines.base.server import Server
from route_parity.engines.live.careful import CarefulEndpoint
from route_parity.system.endpoint import Access

DEFAULT_KEY_VARIABLE = "ROUTE_PARITY_API_KEY"
# What looks unlike a variable's name may be the key itself.
_VARIABLE = re.compile(r"[A-Z]{1,12}\d?(_[A-Z0-9]{1,12})*")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+")


@dataclass(frozen=True)
class LiveOptions:
    """Each value of the first four is for every server, or starts with `URL=` and is for that one."""

    served_models: Sequence[str] = ()
    api_key_envs: Sequence[str] = ()
    headers: Sequence[str] = ()
    ca_bundles: Sequence[str] = ()
    timeout: float = 60
    retries: int = 6
    concurrency: int | None = None
    """For each server. None is one request at a time among all of them, since they may lead to one router."""


@dataclass(frozen=True)
class LiveServer:
    engine: Engine
    server: Server
    endpoint: CarefulEndpoint


def _values_for(url: str, urls: Sequence[str], values: Sequence[str]) -> list[str]:
    """Those for all servers, then those for this one."""
    pairs = [split_url_prefix(value) for value in values]
    for named, _ in pairs:
        if named and named not in map(public_url, urls):
            raise ParityError(f"a setting is for {named}, which is not one of this run's URLs")
    return [value for wanted in (None, public_url(url)) for named, value in pairs if named == wanted]


def _api_key(url: str, urls: Sequence[str], options: LiveOptions) -> str | None:
    if len(urls) > 1 and any(split_url_prefix(value)[0] is None for value in options.api_key_envs):
        raise ParityError("with several servers, say whose key it is: --api-key-env URL=VARIABLE")
    names = _values_for(url, urls, options.api_key_envs)
    if not names:
        if len(urls) > 1:
            return None
        return os.environ.get(DEFAULT_KEY_VARIABLE, "").strip() or None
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


def _endpoint(url: str, urls: Sequence[str], options: LiveOptions, shared_turn: Semaphore) -> CarefulEndpoint:
    bundles = _values_for(url, urls, options.ca_bundles)
    headers = dict(map(_header, _values_for(url, urls, options.headers)))
    access = Access(_api_key(url, urls, options), headers, bundles[-1] if bundles else None)
    turn = Semaphore(options.concurrency) if options.concurrency else shared_turn
    return CarefulEndpoint(url, access, turn, timeout=options.timeout, retries=options.retries)


def _recognised(endpoint: CarefulEndpoint, model: str | None, engines: Sequence[Engine]) -> LiveServer:
    for engine in engines:
        if server := engine.recognise(endpoint, model):
            endpoint.model = server.model
            return LiveServer(engine, server, endpoint)
    raise ParityError(f"{endpoint.name} is not a server of any engine that route-parity knows")


def connect(
    urls: Sequence[str], options: LiveOptions, engines: Sequence[Engine], stack: ExitStack
) -> dict[str, LiveServer]:
    """Each server, as the first of the engines that knows it sees it. The connections end with the stack."""
    servers, shared_turn = {}, Semaphore(1)
    for url in urls:
        models = _values_for(url, urls, options.served_models)
        endpoint = stack.enter_context(closing(_endpoint(url, urls, options, shared_turn)))
        servers[url] = _recognised(endpoint, models[-1] if models else None, engines)
    return servers
