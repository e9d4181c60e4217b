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
    "queued": Kind("queued:Queued", "a worker renders the template and posts the prompt to /generate"),
    "chat": Kind("chat:Chat", "/v1/chat/completions"),
    "stream": Kind("chat:Stream", "/v1/chat/completions, streamed"),
    "tokenize": Kind("tokenize:Tokenize", "/v1/tokenize, given the chat request", "0.5.12"),
    "messages": Kind("messages:Messages", "/v1/messages, the Anthropic API"),
    "responses": Kind("responses:Responses", "/v1/responses"),
    "rust": Kind("chat:Chat", "/v1/chat/completions on the Rust front end of a whole server", "0.5.20"),
    "renderers": Kind("renderers:Renderers", "the renderers library; @VERSION is the library's"),
    "template": Kind("queued:Queued", "the built-in queued route, even with --sie"),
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
    """A comma inside a URL's password or query does not start a route."""
    return [each.strip() for value in values for each in re.split(r",(?![^,/=]*@[^,/]*[:/])", value)]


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
    if len(set(specs)) < len(specs):
        raise ParityError("--routes names one route twice, and a route always agrees with itself")
    return specs
