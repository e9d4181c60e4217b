"""SGLang's real front end, with no GPU and no weights."""

import os
import re
import signal
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from route_parity.core.progress import Progress
from route_parity.engines.server import Engine, Server, describe
from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.flags import without_flags
from route_parity.engines.sglang.public_flags import hidden_texts
from route_parity.models.family import Family
from route_parity.system.pipeline import PipeliningEndpoint
from route_parity.system.process import Process, await_ready, listening, reserved_port, tail

CLOCK = "2026-01-15T12:00:00"
_START_SECONDS = 300
# A production command line says how to run weights, which has no bearing on a prompt and may need a GPU to check.
_ABOUT_WEIGHTS = re.compile(
    r"--(?!.*tokenizer)(quantization|kv-cache-dtype|speculative-.*|(.*-)?(tp|dp|ep|pp|cp|dcp)(-size)?|.*-parallel-size"
    r"|.*-backend|nnodes|node-rank|dist-init-addr|enable-(dp-.*|hierarchical-cache|lmcache|metrics)|hicache-.*)"
)


class Weightless(Engine):
    """Keeps one process per release that has imported SGLang, and forks it for each family."""

    lanes = 5

    def __init__(
        self, progress: Progress, *, timeout: float = 60, as_sent: bool = False, env: Mapping[str, str] = {}
    ) -> None:
        self._progress = progress
        self._timeout = timeout
        self._env = {**frontend.WEIGHTLESS_ENV, **env} | ({"ROUTE_PARITY_AS_SENT": "1"} if as_sent else {})
        self._parents: dict[str, Process] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._environments: dict[str, dict[str, str]] = {}
        self._stack = ExitStack()

    def environments(self) -> dict[str, dict[str, str]]:
        return self._environments

    def close(self) -> None:
        self._stack.close()

    def prepare(self, release: str) -> None:
        with self._locks[release]:
            if release in self._parents:
                return
            env = frontend.weightless_environment(release, self._progress)
            parent = Process([env.python, "-m", "weightless"], self._env, dialogue=True)
            self._parents[release] = self._stack.enter_context(parent)
            self._environments[release] = env.versions(frontend.PROMPT_PACKAGES)

    @contextmanager
    def serve(self, family: Family, release: str, *, rust: bool = False, port: int = 0) -> Iterator[Server]:
        assert not rust, "the Rust front end lives in the scheduler, which this engine replaces"
        self.prepare(release)
        parent = self._parents[release]
        name = f"SGLang {release} for {family.name}"
        directory = Path(tempfile.mkdtemp(dir=parent.scratch))
        with reserved_port(port) as port, (directory / "log").open("a+b") as log:
            identity = {"family": family.name, "folder": str(family.folder), "stand_in": family.stand_in}
            flags = [*without_flags(_ABOUT_WEIGHTS, family.launch_flags(directory)), "--port", str(port)]
            order = {"flags": flags, "identity": identity | {"clock": CLOCK}, "directory": str(directory)}
            pid = parent.ask(order | {"log": log.name, "multimodal": family.multimodal})
            log_end = partial(tail, log, secrets=hidden_texts(family.server_args))
            try:
                await_ready(name, lambda: listening(port), lambda: _alive(pid), log_end, _START_SECONDS)
                with closing(PipeliningEndpoint(port, timeout=self._timeout, alive=lambda: _alive(pid))) as endpoint:
                    server = describe(endpoint)
                    server.release = release
                    server.trouble = lambda: None if _alive(pid) else f"{name} died. The end of its log:\n{log_end()}"
                    yield server
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(pid, signal.SIGKILL)


def _alive(pid: int) -> bool:
    return psutil.pid_exists(pid)
