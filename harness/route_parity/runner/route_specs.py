"""The kinds of route, and how one is named on the command line."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from route_parity.core.errors import ParityError, unknown
from route_parity.core.secrets import public_url

DEFAULT_RENDERERS = "0.1.12"


@dataclass(frozen=True)
class Kind:
    implementation: str
    """As `module:Class`, so that only the routes in use are imported."""
    summary: str
    oldest_release: str = "0"


KINDS = {
    "queued": Kind(
        "engines.sglang.routes.queued:Queued", "a worker renders the template and posts the prompt to /generate"
    ),
    "chat": Kind("engines.sglang.routes.chat:Chat", "/v1/chat/completions"),
    "stream": Kind("engines.sglang.routes.chat:Stream", "/v1/chat/completions, streamed"),
    "tokenize": Kind("engines.sglang.routes.tokenize:Tokenize", "/v1/tokenize, given the chat request", "0.5.12"),
    "messages": Kind("apis.messages:Messages", "/v1/messages, the Anthropic API"),
    "responses": Kind("apis.responses:Responses", "/v1/responses"),
    "rust": Kind(
        "engines.sglang.routes.chat:Chat", "/v1/chat/completions on the Rust front end of a whole server", "0.5.20"
    ),
    "renderers": Kind("engines.renderers.route:Renderers", "the renderers library; @VERSION is the library's"),
    "template": Kind("engines.sglang.routes.queued:Queued", "the built-in queued route, even with --sie"),
}


def older(release: str | None, than: str) -> bool:
    """A server that does not say its release is taken for a new one."""
    try:
        return Version(release or "") < Version(than)
    except InvalidVersion:
        return False


@dataclass(frozen=True)
class RouteSpec:
    kind: str
    version: str | None = None
    url: str | None = None

    @property
    def release(self) -> str | None:
        """The SGLang release that it is tied to."""
        return None if self.kind == "renderers" else self.version

    @property
    def pinned(self) -> bool:
        return bool(self.release or self.url)

    def __str__(self) -> str:
        return self.kind + (f"@{self.version}" if self.version else f"={public_url(self.url)}" if self.url else "")


def split_routes(values: Sequence[str]) -> list[str]:
    """After a URL, a comma may be part of its password or query: only a kind's name starts a route."""
    routes: list[str] = []
    for value in values:
        for position, piece in enumerate(value.split(",")):
            if (
                position
                and "://" in routes[-1]
                and re.split("[@=]", piece.strip())[0] not in KINDS
                and "://" not in piece
            ):
                routes[-1] += f",{piece}"
            else:
                routes.append(piece)
    return [each.strip() for each in routes]


def parse_routes(values: Sequence[str]) -> list[RouteSpec]:
    specs = []
    for text in split_routes(values):
        found = re.fullmatch(r"([\w-]*)(?:@([\w.+-]+)|=(.+))?", text)
        if not found:
            raise ParityError(f"{public_url(text)!r} is not a route: write KIND, KIND@RELEASE or KIND=URL")
        if found[1] not in KINDS:
            raise ParityError(unknown("route", found[1], list(KINDS)))
        specs.append(RouteSpec(*found.groups()))
    if len(specs) < 2:
        raise ParityError("--routes needs two routes or more, such as queued,chat")
    # One URL may front several replicas, so it can be held against itself.
    if len(set(specs)) < len(specs) and not (len(specs) == 2 and specs[0].url):
        raise ParityError("--routes names one route twice, and a route always agrees with itself")
    return specs
