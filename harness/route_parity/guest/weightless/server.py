"""Start SGLang's own HTTP server, with the scheduler and the detokenizer replaced."""

import json
import multiprocessing
from collections.abc import Awaitable, Callable
from datetime import datetime
from typing import Any

from sglang.srt.entrypoints import http_server
from sglang.srt.server_args import prepare_server_args
from transformers.utils import chat_template_utils

from . import scheduler, stubs

Send = Callable[[dict[str, Any]], Awaitable[None]]

# They come after the caller's flags, and so win: there is no device, and no second worker to share stubs with.
_NO_DEVICE = (
    "--host 127.0.0.1 --device cpu --attention-backend intel_amx --disable-radix-cache --skip-server-warmup "
    "--mem-fraction-static 0.5 --tp-size 1 --dp-size 1 --tokenizer-worker-num 1"
)


class StubGuard:
    """ASGI middleware: a request that called a stub gets an error, whatever SGLang made of the call."""

    def __init__(self, app: Any) -> None:
        self.app = app

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        called: list[str] = []
        stubs.calls.set(called)
        held: list[dict[str, Any]] = []

        async def hold(message: dict[str, Any]) -> None:
            held.append(message)

        try:
            await self.app(scope, receive, hold)
        except Exception:
            if not called:
                raise
        if called:
            error = {"error": {"message": f"route-parity stub called: {', '.join(dict.fromkeys(called))}"}}
            held = [
                {"type": "http.response.start", "status": 500, "headers": []},
                {"type": "http.response.body", "body": json.dumps(error).encode()},
            ]
        for message in held:
            await send(message)


def _stop_clock(now: str) -> None:
    """Some templates print the date, and a run must not depend on the day."""

    class Stopped(datetime):
        @classmethod
        def now(cls, tz: object = None) -> Any:
            return datetime.fromisoformat(now)

    vars(chat_template_utils)["datetime"] = Stopped


def serve(flags: list[str], identity: dict[str, Any]) -> None:
    scheduler.identity.update(identity)
    if identity.get("clock"):
        _stop_clock(identity["clock"])
    # SGLang asks for `spawn`, whose children would have neither the stubs nor the imports.
    multiprocessing.set_start_method("fork", force=True)
    vars(multiprocessing)["set_start_method"] = lambda *_, **__: None
    http_server.app.add_middleware(StubGuard)
    http_server.launch_server(
        prepare_server_args(["--log-level", "warning", *flags, *_NO_DEVICE.split()]),
        run_scheduler_process_func=scheduler.run_scheduler,
        run_detokenizer_process_func=scheduler.run_detokenizer,
    )


def warm_up() -> None:
    """Do once, before the forks, the work that each would repeat."""
