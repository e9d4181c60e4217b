"""The SGLang children that SIE orders: weightless, with SIE's flags, environment and hooks."""

import json
import re
import socket
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Self

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.engines.server import Server
from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.flags import with_template_defaults, without_flags
from route_parity.engines.sglang.weightless import Weightless
from route_parity.engines.sie.catalog import prompt_flags
from route_parity.models.family import Family
from route_parity.runner.invocation import server_flags
from route_parity.runner.settings import Settings
from route_parity.system import process

_OURS_TO_SET = re.compile("--(model-path|port|revision|trust-remote-code)")
_FOR_THE_GPU = re.compile("CUDA_VISIBLE_DEVICES|SGLANG_ENABLE_SPEC_V2|SGLANG_JIT_.*")
# Otherwise `/health`, which SIE waits for, sleeps for a second.
_QUICK_HEALTH = {"SGLANG_ENABLE_HEALTH_ENDPOINT_GENERATION": "0"}
_IMPORT_HOOKS = (
    "from importlib import import_module, util; util.find_spec('sitecustomize') and import_module('sitecustomize')"
)


class ChildEngines:
    """Hooks read their environment as Python starts, so only children with equal ones share an import."""

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._settings, self._progress = settings, progress
        self._engines: dict[str, Weightless] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def environments(self) -> dict[str, dict[str, str]]:
        return {name: each for engine in self._engines.values() for name, each in engine.environments().items()}

    def close(self) -> None:
        for engine in list(self._engines.values()):
            engine.close()

    def _engine(self, release: str, ordered: Mapping[str, str]) -> Weightless:
        env = _QUICK_HEALTH | {name: ordered[name] for name in sorted(ordered) if not _FOR_THE_GPU.fullmatch(name)}
        key = f"{release}{env}"
        with self._locks[key]:
            if key not in self._engines:
                # Python carries on without a `sitecustomize` that fails, and the run would test no hook.
                python = frontend.weightless_environment(release, self._progress).python
                process.run([python, "-Pc", _IMPORT_HOOKS], "SIE's hooks do not load in its SGLang child", env)
                timeout, as_sent = self._settings.timeout, self._settings.fix == "as-sent"
                self._engines[key] = Weightless(self._progress, timeout=timeout, as_sent=as_sent, env=env)
            return self._engines[key]

    @contextmanager
    def child(self, family: Family, release: str, flags: list[str], env: Mapping[str, str]) -> Iterator[Server]:
        port = int(flags[flags.index("--port") + 1])
        flags = [*without_flags(_OURS_TO_SET, prompt_flags(flags)), *server_flags(self._settings)]
        family = replace(family, server_args=with_template_defaults(flags))
        with self._engine(release, env).serve(family, release, port=port) as server:
            yield server


class Children:
    """Takes one SIE's orders. A second comes when SIE moves a request to another profile."""

    def __init__(self, nursery: ChildEngines, family: Family, release: str, address: Path) -> None:
        self.servers: list[Server] = []
        self._nursery, self._family, self._release = nursery, family, release
        self._failure: str | None = None
        self._listener = socket.create_server(str(address), family=socket.AF_UNIX)
        self._taker = threading.Thread(target=self._take_orders, daemon=True)
        self._taker.start()

    def trouble(self) -> str | None:
        return self._failure or next(filter(None, (server.trouble() for server in self.servers)), None)

    def _take_orders(self) -> None:
        with ExitStack() as stack:
            while (line := self._next_order()) is not None:
                try:
                    with stack.enter_context(line).makefile("rb") as orders:
                        order = json.loads(orders.readline())
                    child = self._nursery.child(self._family, self._release, order["flags"], order["env"])
                    self.servers.append(stack.enter_context(child))
                except (ParityError, OSError, ValueError) as error:
                    self._failure = str(error)
                    line.close()

    def _next_order(self) -> socket.socket | None:
        with suppress(OSError):
            return self._listener.accept()[0]
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._listener:
            self._listener.shutdown(socket.SHUT_RDWR)
            self._taker.join()
