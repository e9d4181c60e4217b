"""The SGLang children that SIE orders: weightless, with SIE's flags, environment and hooks."""

import json
import re
import socket
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path
from typing import Self

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.base.server import Server
from route_parity.engines.sglang.flags import with_template_defaults, without_flags
from route_parity.engines.sglang.weightless import Weightless
from route_parity.engines.sie.catalog import prompt_flags
from route_parity.installs.builds import Build
from route_parity.installs.install import Install
from route_parity.models.family import Family
from route_parity.system import process

_OURS_TO_SET = re.compile("--(model-path|port|revision|trust-remote-code)")
_FOR_THE_GPU = re.compile("CUDA_VISIBLE_DEVICES|SGLANG_ENABLE_SPEC_V2|SGLANG_JIT_.*")
# Otherwise `/health`, which SIE waits for, sleeps for a second.
_QUICK_HEALTH = {"SGLANG_ENABLE_HEALTH_ENDPOINT_GENERATION": "0"}
_IMPORT_HOOKS = (
    "from importlib import import_module, util; util.find_spec('sitecustomize') and import_module('sitecustomize')"
)


class _Hooked(Weightless):
    """With SIE's hooks, and the installs of the engine that has none."""

    def __init__(self, plain: Weightless, env: Mapping[str, str]) -> None:
        super().__init__(plain.options, plain.progress, env)
        self._plain = plain

    def install(self, build: Build) -> Install:
        return self._plain.install(build)


class ChildEngines:
    """Hooks read their environment as Python starts, so only children with equal ones share an import."""

    def __init__(self, options: LaunchOptions, progress: Progress, env: Mapping[str, str]) -> None:
        """`env` is for every child."""
        self.plain = Weightless(options, progress)
        self._env = {**_QUICK_HEALTH, **env}
        self._engines: dict[str, Weightless] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def close(self) -> None:
        for engine in list(self._engines.values()):
            engine.close()

    def _engine(self, build: Build, ordered: Mapping[str, str]) -> Weightless:
        env = self._env | {name: ordered[name] for name in sorted(ordered) if not _FOR_THE_GPU.fullmatch(name)}
        key = f"{build.label}{env}"
        with self._locks[key]:
            if key not in self._engines:
                engine, install = _Hooked(self.plain, env), self.plain.install(build)
                # Python carries on without a `sitecustomize` that fails, and the run would test no hook.
                variables = engine.variables(install) | {"PYTHONSAFEPATH": "1"}
                failure = "SIE's hooks do not load in its SGLang child"
                process.run([install.python, "-c", _IMPORT_HOOKS], failure, variables)
                self._engines[key] = engine
            return self._engines[key]

    def child(
        self, family: Family, build: Build, flags: list[str], env: Mapping[str, str]
    ) -> AbstractContextManager[Server]:
        port = int(flags[flags.index("--port") + 1])
        kept = [*without_flags(_OURS_TO_SET, prompt_flags(flags)), *self.plain.user_flags]
        return self._engine(build, env).start(family, build, with_template_defaults(kept), port)


class Children:
    """Takes one SIE's orders. A second comes when SIE moves a request to another profile."""

    def __init__(self, engines: ChildEngines, family: Family, build: Build, address: Path) -> None:
        self.servers: list[Server] = []
        self._engines, self._family, self._build = engines, family, build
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
                    child = self._engines.child(self._family, self._build, order["flags"], order["env"])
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
