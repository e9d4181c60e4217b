"""SGLang's real front end, with no GPU and no weights."""

import re
import tempfile
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import Progress
from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.base.server import Server
from route_parity.engines.sglang import capabilities
from route_parity.engines.sglang.flags import with_template_defaults, without_flags
from route_parity.engines.sglang.frontend import WEIGHTLESS_ENV, FrontEndNeeds
from route_parity.engines.sglang.launcher import SglangLauncher, model_flags
from route_parity.engines.sglang.project import GUEST, PROJECT
from route_parity.engines.sglang.public_flags import hidden_texts
from route_parity.engines.sglang.server import SglangServer, describe
from route_parity.installs.builds import Build, Release, SourceTree, Wheel
from route_parity.installs.install import Install
from route_parity.installs.needs import Needs
from route_parity.models.family import Family
from route_parity.system.forks import Fork
from route_parity.system.pipeline import PipeliningEndpoint
from route_parity.system.process import Process, await_ready, listening, reserved_port

CLOCK = "2026-01-15T12:00:00"
_START_SECONDS = 300
# A production command line says how to run weights, which has no bearing on a prompt and may need a GPU to check.
_ABOUT_WEIGHTS = re.compile(
    r"--(?!.*tokenizer)(quantization|kv-cache-dtype|speculative-.*|(.*-)?(tp|dp|ep|pp|cp|dcp)(-size)?|.*-parallel-size"
    r"|.*-backend|nnodes|node-rank|dist-init-addr|enable-(dp-.*|hierarchical-cache|lmcache|metrics)|hicache-.*"
    r"|use-ray|encoder-only|(smg-)?grpc-mode)"
)


class WeightlessServer(SglangServer):
    lanes = 5

    def __init__(self, endpoint: PipeliningEndpoint, release: str | None, fork: Fork) -> None:
        super().__init__(endpoint, replace(describe(endpoint), version=release))
        self._fork = fork

    def trouble(self) -> str | None:
        return self._fork.trouble()


class Weightless(SglangLauncher):
    """Keeps one process per build that has imported SGLang, and forks it for each family."""

    def __init__(self, options: LaunchOptions, progress: Progress, env: Mapping[str, str] = {}) -> None:
        """`env` is added to its servers' variables. A PYTHONPATH in it comes before ours."""
        super().__init__(options, progress)
        self._env = env
        self._parents: dict[str, Process] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._imported: set[str] = set()
        self._stack = ExitStack()

    def needs(self) -> Needs:
        return FrontEndNeeds()

    def close(self) -> None:
        self._stack.close()

    def variables(self, install: Install) -> dict[str, str]:
        first = filter(None, [self._env.get("PYTHONPATH")])
        variables = {**WEIGHTLESS_ENV, **self._env, **install.variables(*first, GUEST)}
        if self.options.as_sent:
            variables["ROUTE_PARITY_AS_SENT"] = "1"
        if isinstance(install.build, SourceTree | Wheel):
            variables["ROUTE_PARITY_LEFT_OUT"] = " ".join(name.replace("-", "_") for name in install.declared())
        # The shortcuts change what libraries do. Only these releases were shown to give the same prompts with them.
        is_verified = isinstance(install.build, Release) and install.build.label in PROJECT.locked
        return variables | {"ROUTE_PARITY_SHORTCUTS": "1" if is_verified else ""}

    def _new_parent(self, install: Install) -> Process:
        command: list[str | Path] = [install.python, "-m", "weightless"]
        return self._stack.enter_context(Process(command, self.variables(install), dialogue=True))

    def prepare(self, build: Build) -> None:
        install = self.install(build)
        with self._locks[build.label]:
            if build.label not in self._parents:
                self._parents[build.label] = self._new_parent(install)

    def _parent(self, build: Build) -> Process:
        """Once it has imported SGLang. A build may import more of what it declares than the locked releases do."""
        self.prepare(build)
        install = self.install(build)
        with self._locks[build.label]:
            while build.label not in self._imported:
                try:
                    self._parents[build.label].ask("ready")
                    self._imported.add(build.label)
                except EngineError as error:
                    if not install.add_missing(error):
                        log = self._parents[build.label].log.of_failure(build.title, self.options.logs)
                        raise EngineError(f"{build.title} cannot be imported. The end of its log:\n{log}") from None
                    self._parents[build.label] = self._new_parent(install)
            return self._parents[build.label]

    @contextmanager
    def serve(self, family: Family, build: Build, kinds: Collection[str]) -> Iterator[Mapping[str, Server]]:
        with self.start(family, build, self.flags(family)) as server:
            yield dict.fromkeys(kinds, server)

    def serve_alone(self, family: Family, build: Build, port: int) -> AbstractContextManager[Server]:
        if family.template_kwargs and capabilities.older(build.release, "0.5.17"):
            raise ParityError("SGLang has no default template kwargs before 0.5.17: send them in each request")
        return self.start(family, build, with_template_defaults(self.flags(family), family.template_kwargs), port)

    @contextmanager
    def start(self, family: Family, build: Build, flags: Sequence[str], port: int = 0) -> Iterator[WeightlessServer]:
        parent = self._parent(build)
        directory = Path(tempfile.mkdtemp(dir=parent.scratch))
        identity = {"family": family.name, "folder": str(family.folder), "stand_in": family.stand_in, "clock": CLOCK}
        with reserved_port(port) as port:
            words = [*without_flags(_ABOUT_WEIGHTS, flags), *model_flags(family, directory), "--port", str(port)]
            order = {"flags": words, "identity": identity, "multimodal": family.multimodal}
            name = f"{build.title} for {family.name}"
            with Fork(name, parent, directory, order, hidden_texts(flags), self.options.logs) as fork:
                await_ready(fork.name, lambda: listening(port), fork.alive, fork.failure_log, _START_SECONDS)
                with closing(PipeliningEndpoint(port, timeout=self.options.timeout, alive=fork.alive)) as endpoint:
                    yield WeightlessServer(endpoint, build.release, fork)
