"""Start SGLang's own HTTP server, with the scheduler and the detokenizer replaced."""

import functools
import json
import multiprocessing
import runpy
import sys
from pathlib import Path
from typing import Any

from sglang.srt.entrypoints import http_server
from sglang.srt.entrypoints.openai.serving_chat import OpenAIServingChat

from . import guard, scheduler
from .clock import stop_clock

# After the caller's flags, so they win: there is no device, and other workers would have no stubs.
_NO_DEVICE = (
    "--host 127.0.0.1 --device cpu --disable-radix-cache --skip-server-warmup "
    "--mem-fraction-static 0.5 --tokenizer-worker-num 1"
)
_UNQUANTIZED = ("--json-model-override-args", '{"quantization_config": null}')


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
    guard.install(http_server.app, OpenAIServingChat)
    ours = [*_attention_backend(flags), *_NO_DEVICE.split()]
    http_server.launch_server = functools.partial(
        http_server.launch_server,
        run_scheduler_process_func=scheduler.run_scheduler,
        run_detokenizer_process_func=scheduler.run_detokenizer,
    )
    # Through SGLang's own launcher, since a fork may change prompts from there.
    sys.argv[1:] = ["--log-level", "warning", *_UNQUANTIZED, *flags, *ours]
    runpy.run_module("sglang.launch_server", run_name="__main__")
