"""Run SIE's own command line, changing only how its SGLang child starts."""

import functools
import importlib
import json
import os
import socket
import subprocess
from typing import Any

import httpx._transports.default
from sie_server import cli
from sie_server.adapters.sglang import _server
from weightless.clock import stop_clock  # type: ignore[import-not-found]

from . import tap

_held: list[socket.socket] = []


class Launch(subprocess.Popen[Any]):
    """SIE's order to start SGLang goes to the harness, which has a weightless one ready to fork."""

    def __init__(self, args: Any, *rest: Any, **options: Any) -> None:
        if not isinstance(args, list) or args[1:3] != ["-m", "sglang.launch_server"]:
            super().__init__(args, *rest, **options)
            return
        added = {name: value for name, value in options["env"].items() if os.environ.get(name) != value}
        with socket.socket(socket.AF_UNIX) as line:
            line.connect("launch")
            line.sendall(json.dumps({"flags": args[3:], "env": added}).encode() + b"\n")
            # SIE watches this process for its child. It ends when the harness hangs up.
            options["stdin"] = line
            super().__init__(["cat"], *rest, **options)


def _reserved_port(*_: object) -> int:
    """SIE picks among a hundred fixed ports and holds none, so two servers could share one child."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    _held.append(holder)
    return int(holder.getsockname()[1])


def serve(arguments: list[str], env: dict[str, str], clock: str) -> None:
    os.environ |= env
    stop_clock(clock)
    tap.install()
    vars(subprocess)["Popen"] = Launch
    vars(_server).update(find_free_port=_reserved_port, HEALTH_CHECK_INTERVAL_S=0.1)
    cli.app(["serve", *arguments])


# SIE makes a client for each request, and loading certificates for it is most of that request's time.
_transports = vars(httpx._transports.default)
_transports["create_ssl_context"] = functools.cache(_transports["create_ssl_context"])
# Once here, not once in each fork.
importlib.import_module("sie_server.processors.streaming")
