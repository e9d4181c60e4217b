"""What an engine is, before anything of it is installed or started."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from route_parity.core.progress import Progress
from route_parity.installs.project import Project

if TYPE_CHECKING:
    from route_parity.engines.base.launcher import Launcher
    from route_parity.engines.base.route import Route, Site
    from route_parity.engines.base.server import Server
    from route_parity.system.endpoint import Endpoint


@dataclass(frozen=True)
class RouteKind:
    implementation: str
    """As `module:Class`, so that only the routes in use are imported."""
    summary: str
    follows: bool = False
    """Unless told otherwise, it uses the server of the route that it is compared with."""
    same_as: str | None = None
    """The kind that it is another name for."""
    library_version: str | None = None
    """Set where it is a library's. `KIND@VERSION` then names the library's version, and this is the default."""

    def route(self, site: "Site") -> "Route":
        made: Route = pkgutil.resolve_name(self.implementation)(site)
        return made


CHAT = RouteKind("route_parity.engines.base.chat_route:Chat", "/v1/chat/completions")
STREAM = RouteKind("route_parity.engines.base.chat_route:Stream", "/v1/chat/completions, streamed")
MESSAGES = RouteKind("route_parity.engines.base.translated_route:Messages", "/v1/messages, the Anthropic API")
RESPONSES = RouteKind("route_parity.engines.base.translated_route:Responses", "/v1/responses")


@dataclass(frozen=True)
class WholeServerOptions:
    device: Literal["cpu", "cuda"]
    weights: Literal["real", "dummy"] | None = None
    gpus: str | None = None
    tp: int | None = None
    start_timeout: float = 1800


@dataclass(frozen=True)
class LaunchOptions:
    whole: WholeServerOptions | None = None
    """None for a weightless server."""
    server_args: tuple[str, ...] = ()
    """As the user gave them."""
    as_sent: bool = False
    timeout: float = 60
    logs: Path | None = None
    """Where the log of a server that fails is kept."""


class Engine(ABC):
    """Its module is imported by every command, so what is slow to import is imported where it is used."""

    project: Project
    """Whose builds it runs."""
    kinds: Mapping[str, RouteKind]

    @abstractmethod
    def launcher(self, options: LaunchOptions, kinds: Collection[str], progress: Progress) -> "Launcher":
        """For a run with these routes. Raises ParityError, before any download, if that cannot work."""

    @abstractmethod
    def recognise(self, endpoint: "Endpoint", model: str | None) -> "Server | None":
        """Someone's live server, if it is one of this engine's."""

    def lacks_route(self, kind: str, release: str | None) -> str | None:
        """Why this release does not have the route."""
        return None

    @abstractmethod
    def read_flags(self, values: Iterable[str]) -> tuple[str, ...]:
        """The words for a server, from what a user pasted."""

    @abstractmethod
    def public_flags(self, words: Iterable[str], *, names: bool = True) -> tuple[str, ...]:
        """As they may be shown. Without `names`, paths and the names of models are hidden too."""
