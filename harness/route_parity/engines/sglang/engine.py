"""SGLang as an engine."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.engines.base.engine import CHAT, MESSAGES, RESPONSES, STREAM, Engine, LaunchOptions, RouteKind
from route_parity.engines.sglang import capabilities
from route_parity.engines.sglang.pasted import sglang_flags
from route_parity.engines.sglang.project import PROJECT
from route_parity.engines.sglang.public_flags import public_flags

if TYPE_CHECKING:
    from route_parity.engines.base.launcher import Launcher
    from route_parity.engines.base.server import Server
    from route_parity.system.endpoint import Endpoint

_QUEUED = "route_parity.engines.sglang.routes.queued:Queued"


class Sglang(Engine):
    project = PROJECT
    kinds: Mapping[str, RouteKind] = {
        "queued": RouteKind(_QUEUED, "a worker renders the template and posts the prompt to /generate", follows=True),
        "chat": CHAT,
        "stream": STREAM,
        "tokenize": RouteKind(
            "route_parity.engines.sglang.routes.tokenize:Tokenize", "/v1/tokenize, given the chat request"
        ),
        "messages": MESSAGES,
        "responses": RESPONSES,
        "rust": RouteKind(CHAT.implementation, "/v1/chat/completions on the Rust front end of a whole server"),
        "template": RouteKind(_QUEUED, "the built-in queued route, even with --sie", follows=True, same_as="queued"),
    }

    def launcher(self, options: LaunchOptions, kinds: Collection[str], progress: Progress) -> "Launcher":
        from route_parity.engines.sglang.weightless import Weightless
        from route_parity.engines.sglang.whole.launcher import Whole

        self.check_routes(options, kinds)
        return Whole(options, progress) if options.whole else Weightless(options, progress)

    def check_routes(self, options: LaunchOptions, kinds: Collection[str]) -> None:
        if "rust" in kinds and not options.whole:
            raise ParityError("the rust route needs --engine cpu or --engine cuda: it runs inside the scheduler")
        if "rust" in kinds and options.as_sent:
            raise ParityError("--fix as-sent changes the Python front end, which the rust route does not use")

    def recognise(self, endpoint: "Endpoint", model: str | None) -> "Server":
        """Whatever it is. A gateway says nothing of itself, and is asked for prompts as SGLang would be."""
        from route_parity.engines.sglang.server import SglangServer, describe

        return SglangServer(endpoint, describe(endpoint, model), live=True)

    def lacks_route(self, kind: str, release: str | None) -> str | None:
        return capabilities.lacks_route(kind, release)

    def read_flags(self, values: Iterable[str]) -> tuple[str, ...]:
        return sglang_flags(values)

    def public_flags(self, words: Iterable[str], *, names: bool = True) -> tuple[str, ...]:
        return public_flags(words, names=names)
