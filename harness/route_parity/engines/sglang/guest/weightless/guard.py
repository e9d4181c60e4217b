"""A prompt that a stub had a part in is not SGLang's."""

import functools
import json
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from typing import Any

from . import callers

Send = Callable[[dict[str, Any]], Awaitable[None]]


class StubGuard:
    """ASGI middleware: a request that called a stub gets an error, whatever SGLang made of the call."""

    def __init__(self, app: Any) -> None:
        self.app = app

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        held: list[dict[str, Any]] = []
        request = callers.Request(workers={callers.current_worker()})

        async def release() -> None:
            if request not in callers.in_flight:
                return
            callers.in_flight.remove(request)
            for message in _stub_error(request.stubs_called) if request.stubs_called else held:
                await send(message)

        async def hold(message: dict[str, Any]) -> None:
            # Starlette writes a stream from a task of its own, which sends the headers before it makes any chunk.
            request.workers.add(callers.current_worker())
            held.append(message)
            # Not when the handler returns: after a stream, SGLang lingers for seconds.
            if message["type"] == "http.response.body" and not message.get("more_body"):
                await release()

        callers.in_flight.add(request)
        try:
            await self.app(scope, receive, hold)
        except Exception:
            if not request.stubs_called:
                raise
        finally:
            await release()


def _stub_error(called: list[str]) -> list[dict[str, Any]]:
    error = {"error": {"message": f"route-parity stub called: {', '.join(dict.fromkeys(called))}"}}
    return [
        {"type": "http.response.start", "status": 500, "headers": []},
        {"type": "http.response.body", "body": json.dumps(error).encode()},
    ]


class _RenderCache(OrderedDict[bytes, Any]):
    """Keeps no prompt that a stub had a part in: the next such request would get it without calling the stub."""

    def __setitem__(self, key: bytes, prompt: Any) -> None:
        if not any(request.stubs_called for request in callers.possible_callers()):
            super().__setitem__(key, prompt)


def _guard_render_cache(chat_handler: Any) -> None:
    initialize = chat_handler.__init__

    @functools.wraps(initialize)
    def initialize_with_guarded_cache(self: Any, *args: Any, **kwargs: Any) -> None:
        initialize(self, *args, **kwargs)
        if hasattr(self, "_chat_template_cache"):
            self._chat_template_cache = _RenderCache()

    chat_handler.__init__ = initialize_with_guarded_cache


def install(app: Any, chat_handler: type) -> None:
    callers.follow_into_thread_pools()
    _guard_render_cache(chat_handler)
    app.add_middleware(StubGuard)
