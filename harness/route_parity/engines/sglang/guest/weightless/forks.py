"""One import of SGLang, many servers: its state is global, so each model needs a process of its own."""

import gc
import importlib
import json
import os
import signal
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any, NoReturn

from sglang.srt.entrypoints import http_server

from . import memos, server, vocabulary

# What a server imports only once it starts. A release that lacks one of them does without.
_EVERY_SERVER = (
    "sglang.srt.entrypoints.openai.serving_responses",
    "transformers.models.auto.tokenization_auto",
    "uvicorn.lifespan.on",
    "uvicorn.loops.uvloop",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
)
_BUSIEST_PATHS = ("/v1/chat/completions", "/generate")


def _preload(modules: Iterable[str]) -> None:
    for name in modules:
        with suppress(Exception):
            importlib.import_module(name)


@cache
def _preload_processors() -> None:
    """A multimodal server imports every processor and every model to find its own."""
    with suppress(Exception):
        from sglang.srt.managers.multimodal_processor import import_processors
        from transformers import VIDEO_PROCESSOR_MAPPING

        import_processors("sglang.srt.multimodal.processors")
        VIDEO_PROCESSOR_MAPPING.values()
    _preload(["sglang.srt.models.registry"])


def _once_started(app: Any, shortcuts: bool) -> Any:
    """Given as middleware, which is built when the tokenizer is ready and before the first request."""
    if shortcuts:
        memos.once_started()
    # Some eighty paths are tried in turn, twice for each request.
    http_server.app.router.routes.sort(key=lambda route: getattr(route, "path", None) not in _BUSIEST_PATHS)
    return app


def _become_server(order: dict[str, Any], shortcuts: bool) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.chdir(order["directory"])
        log = os.open("log", os.O_WRONLY | os.O_APPEND)
        for stream in (1, 2):
            os.dup2(log, stream)
        # A start makes many objects and little garbage.
        gc.set_threshold(100_000)
        gc.enable()
        http_server.app.add_middleware(_once_started, shortcuts=shortcuts)
        server.serve(order["flags"], order["identity"])
    except Exception:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(1)


def take_orders(answers: int, shortcuts: bool) -> None:
    """Each line of standard input orders a server. The answer is its process id, which names its group.

    The line `"ready"` is only answered, and so shows that SGLang has been imported.
    """
    _preload(_EVERY_SERVER)
    if shortcuts:
        memos.after_sglang()
    with suppress(OSError, AttributeError):
        # A server that is woken then waits for its turn, and does more in each.
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        order = json.loads(line)
        if order == "ready":
            os.write(answers, b"true\n")
            continue
        if order["multimodal"]:
            _preload_processors()
        if shortcuts:
            vocabulary.load(order["identity"]["folder"])
        gc.freeze()
        pid = os.fork()
        if pid == 0:
            os.close(answers)
            os.setpgid(0, 0)
            _become_server(order, shortcuts)
        os.write(answers, b"%d\n" % pid)
