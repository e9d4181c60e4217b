"""A prompt that a stub had a part in is not SGLang's."""

import json
from collections.abc import Awaitable, Callable
from typing import Any

from . import stubs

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
        called: list[str] = []

        async def release() -> None:
            if stubs.watchers.pop(hold, None) is None:
                return
            for message in _stub_error(called) if called else held:
                await send(message)

        async def hold(message: dict[str, Any]) -> None:
            held.append(message)
            # Not when the handler returns: after a stream, SGLang lingers for seconds.
            if message["type"] == "http.response.body" and not message.get("more_body"):
                await release()

        stubs.watchers[hold] = called
        try:
            await self.app(scope, receive, hold)
        except Exception:
            if not called:
                raise
        finally:
            await release()


def _stub_error(called: list[str]) -> list[dict[str, Any]]:
    error = {"error": {"message": f"route-parity stub called: {', '.join(dict.fromkeys(called))}"}}
    return [
        {"type": "http.response.start", "status": 500, "headers": []},
        {"type": "http.response.body", "body": json.dumps(error).encode()},
    ]
