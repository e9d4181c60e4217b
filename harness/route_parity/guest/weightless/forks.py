"""One import of SGLang, many servers: its state is global, so each model needs a process of its own."""

import gc
import importlib
import json
import os
import pkgutil
import signal
import sys
import traceback
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from typing import Any, NoReturn

from . import server

# What a server imports only once it starts. A release that lacks one of them does without.
_EVERY_SERVER = (
    "sglang.srt.entrypoints.openai.serving_responses",
    "transformers.models.auto.tokenization_auto",
    "uvicorn.lifespan.on",
    "uvicorn.loops.uvloop",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
)


def _preload(modules: Iterable[str]) -> None:
    for name in modules:
        with suppress(Exception):
            importlib.import_module(name)


@cache
def _preload_processors() -> None:
    """A multimodal server imports every processor and every model to find its own."""
    from sglang.srt.multimodal import processors

    _preload(each.name for each in pkgutil.iter_modules(processors.__path__, f"{processors.__name__}."))
    _preload(["sglang.srt.models.registry"])


def _become_server(order: dict[str, Any]) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        log = os.open(order["log"], os.O_WRONLY | os.O_APPEND)
        for stream in (1, 2):
            os.dup2(log, stream)
        os.chdir(order["directory"])
        gc.enable()
        server.serve(order["flags"], order["identity"])
    except Exception:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(1)


def take_orders(answers: int) -> None:
    """Each line of standard input orders a server. The answer is its process id, which names its group."""
    _preload(_EVERY_SERVER)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        order = json.loads(line)
        if order["multimodal"]:
            _preload_processors()
        gc.freeze()
        pid = os.fork()
        if pid == 0:
            os.close(answers)
            os.setpgid(0, 0)
            _become_server(order)
        os.write(answers, b"%d\n" % pid)
