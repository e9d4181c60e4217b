"""How a route is written: KIND, KIND@BUILD or KIND=URL."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from route_parity.core.errors import ParityError, unknown
from route_parity.core.secrets import hide_in_addresses, public_url
from route_parity.engines.registry import KINDS


@dataclass(frozen=True)
class WrittenRoute:
    kind: str
    version: str | None = None
    """What follows `@`."""
    url: str | None = None

    @property
    def build(self) -> str | None:
        return None if KINDS[self.kind].library_version else self.version

    def __str__(self) -> str:
        """Without its secrets."""
        if self.version:
            return f"{self.kind}@{self.version}"
        return f"{self.kind}={public_url(self.url)}" if self.url else self.kind


def _starts_a_route(piece: str) -> bool:
    return re.split("[@=]", piece.strip())[0] in KINDS or "://" in piece


def _split(values: Sequence[str]) -> list[str]:
    """After a URL, a comma may be part of its password or query."""
    routes: list[str] = []
    for value in values:
        first, *rest = value.split(",")
        routes.append(first)
        for piece in rest:
            if "://" in routes[-1] and not _starts_a_route(piece):
                routes[-1] += f",{piece}"
            else:
                routes.append(piece)
    return [each.strip() for each in routes]


def _parse(text: str) -> WrittenRoute:
    found = re.fullmatch(r"([\w-]*)(?:@(.+)|=(.+))?", text)
    if not found:
        raise ParityError(f"{public_url(text)!r} is not a route: write KIND, KIND@BUILD or KIND=URL")
    if found[1] not in KINDS:
        raise ParityError(unknown("route", found[1], list(KINDS)))
    if found[2] and hide_in_addresses(found[2]) != found[2]:
        raise ParityError(f"{found[1]}@ takes a build, not a URL with a user, a password or a query")
    return WrittenRoute(*found.groups())


def parse_routes(values: Sequence[str]) -> list[WrittenRoute]:
    routes = [_parse(text) for text in _split(values)]
    if len(routes) < 2:
        raise ParityError("--routes needs two routes or more, such as queued,chat")
    # One URL may front several replicas, so it can be held against itself.
    if len(set(routes)) < len(routes) and not (len(routes) == 2 and routes[0].url):
        raise ParityError("--routes names one route twice, and a route always agrees with itself")
    return routes


def with_builds(value: str, change: Callable[[str], str]) -> str:
    """One value of `routes`, with each of its builds written anew."""
    pieces = []
    for piece in _split([value]):
        kind, at_sign, build = piece.partition("@")
        is_build = at_sign and kind in KINDS and not KINDS[kind].library_version
        pieces.append(f"{kind}@{change(build)}" if is_build else piece)
    return ",".join(pieces)
