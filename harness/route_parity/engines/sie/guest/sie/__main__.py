"""Imports SIE once. Each line of standard input then asks for its catalog, or orders a forked server."""

import gc
import importlib
import json
import os
import signal
import sys
import traceback
from typing import Any, NoReturn

from weightless import stubs  # type: ignore[import-not-found]

# Whatever a library prints must not be taken for an answer.
answers = os.dup(1)
os.dup2(2, 1)
gc.disable()
# A user's own settings could name a cluster cache, an upstream or a collector.
for name in [name for name in os.environ if name.startswith(("SIE_", "OTEL_EXPORTER_"))]:
    del os.environ[name]
os.environ |= {"SIE_TELEMETRY_DISABLED": "1", "SIE_DISK_CACHE_ENABLED": "false", "SIE_REMOTE_SERVING": "false"}
# First, so that transformers does not take the stub for torch.
importlib.import_module("transformers.models.auto.tokenization_auto")
stubs.install({"torch"})

from . import catalog, server  # noqa: E402


def become_server(order: dict[str, Any]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        os.chdir(order["directory"])
        log = os.open("log", os.O_WRONLY | os.O_APPEND)
        for stream in (1, 2, answers):
            os.dup2(log, stream)
        gc.enable()
        server.serve(order["arguments"], order["env"], order["clock"])
    except Exception:
        traceback.print_exc()
    finally:
        sys.stderr.flush()
        os._exit(1)


signal.signal(signal.SIGCHLD, signal.SIG_IGN)
gc.freeze()
for line in sys.stdin:
    order = json.loads(line)
    answer = catalog.profiles() if order == "catalog" else os.fork() or become_server(order)
    os.write(answers, json.dumps(answer).encode() + b"\n")
