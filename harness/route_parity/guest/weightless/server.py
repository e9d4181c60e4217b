"""Start SGLang's own HTTP server, with the scheduler and the detokenizer replaced."""

import json
import multiprocessing
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from sglang.srt.entrypoints import http_server
from sglang.srt.server_args import prepare_server_args

from . import scheduler, stubs
from .clock import stop_clock

Send = Callable[[dict[str, Any]], Awaitable[None]]

# After the caller's flags, so they win: there is no device, and other workers would have no stubs.
_NO_DEVICE = (
    "--host 127.0.0.1 --device cpu --disable-radix-cache --skip-server-warmup "
    "--mem-fraction-static 0.5 --tokenizer-worker-num 1"
)
_UNQUANTIZED = ("--json-model-override-args", '{"quantization_config": null}')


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


def _attention_backend(flags: list[str]) -> list[str]:
    """None will run, but each architecture has some that SGLang's argument checks refuse."""
    config = Path(flags[flags.index("--model-path") + 1], "config.json") if "--model-path" in flags else None
    gpt_oss = config and config.exists() and json.loads(config.read_bytes()).get("model_type") == "gpt_oss"
    return ["--attention-backend", "triton" if gpt_oss else "intel_amx"]


def serve(flags: list[str], identity: dict[str, Any]) -> None:
    scheduler.identity.update(identity)
    if identity.get("clock"):
        stop_clock(identity["clock"])
    # SGLang asks for `spawn`, whose children would have neither the stubs nor the imports.
    multiprocessing.set_start_method("fork", force=True)
    vars(multiprocessing)["set_start_method"] = lambda *_, **__: None
    http_server.app.add_middleware(StubGuard)
    ours = [*_attention_backend(flags), *_NO_DEVICE.split()]
    http_server.launch_server(
        prepare_server_args(["--log-level", "warning", *_UNQUANTIZED, *flags, *ours]),
        run_scheduler_process_func=scheduler.run_scheduler,
        run_detokenizer_process_func=scheduler.run_detokenizer,
    )
