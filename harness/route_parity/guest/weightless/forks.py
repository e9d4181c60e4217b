"""One import of SGLang, many servers: its state is global, so each model needs a process of its own."""

import gc
import json
import os
import signal
import sys
import traceback
from typing import Any, NoReturn

from . import server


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
    server.warm_up()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.freeze()
    for line in sys.stdin:
        pid = os.fork()
        if pid == 0:
            os.close(answers)
            os.setpgid(0, 0)
            _become_server(json.loads(line))
        os.write(answers, b"%d\n" % pid)
