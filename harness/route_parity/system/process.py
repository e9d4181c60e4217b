"""Child processes that cannot outlive the harness."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import msgspec

from route_parity.core.errors import EngineError, ParityError
from route_parity.system.logs import Log

LOOPBACK = "127.0.0.1"
QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    # Which of a request's faults a server reports may depend on the order of a set.
    "PYTHONHASHSEED": "0",
    "TOKENIZERS_PARALLELISM": "false",
    "TRANSFORMERS_NO_ADVISORY_WARNINGS": "1",
}
"""For any engine: no telemetry, and the same answers on every run."""
OFFLINE = {"HF_HUB_OFFLINE": "1"}
_NOT_INHERITED = (
    # They would make an environment's interpreter load someone else's packages, or compile on every start.
    *("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV"),
    # They would win over a lock file.
    *("UV_OVERRIDE", "UV_CONSTRAINT", "UV_EXCLUDE"),
)
_running: set["Process"] = set()


def new_scratch() -> Path:
    """With a short name: servers put Unix sockets in it, whose paths cannot pass 107 bytes."""
    return Path(tempfile.mkdtemp(prefix="parity-"))


class Process:
    """A command under `tether.py`. Its scratch folder is its TMPDIR, and goes when it does."""

    def __init__(
        self,
        command: Sequence[str | Path],
        env: Mapping[str, str] = {},
        *,
        scratch: Path | None = None,
        cwd: Path | None = None,
        dialogue: bool = False,
        secrets: Collection[str] = (),
    ) -> None:
        """With `dialogue`, standard input and output are kept for `ask`. All else goes to the log.

        `secrets` are hidden where the log is quoted.
        """
        self.scratch = scratch or new_scratch()
        self.log = Log(secrets=secrets)
        self._asking = threading.Lock()
        watched, lifeline = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb")
        inherited = {name: value for name, value in os.environ.items() if name not in _NOT_INHERITED}
        self._child = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("tether.py"), str(watched), self.scratch, *command],
            env={**inherited, "TMPDIR": str(self.scratch), **env},
            cwd=cwd or self.scratch,
            stdin=subprocess.PIPE if dialogue else subprocess.DEVNULL,
            stdout=subprocess.PIPE if dialogue else self.log.file,
            stderr=self.log.file,
            pass_fds=[watched],
            start_new_session=True,
        )
        os.close(watched)
        _running.add(self)

    def alive(self) -> bool:
        return self._child.poll() is None

    def wait(self) -> int:
        return self._child.wait()

    def ask(self, question: object) -> Any:
        """Send one line of JSON, and read one back."""
        assert self._child.stdin and self._child.stdout
        with self._asking, suppress(BrokenPipeError, ValueError):
            self._child.stdin.write(msgspec.json.encode(question) + b"\n")
            self._child.stdin.flush()
            if answer := self._child.stdout.readline():
                return msgspec.json.decode(answer)
        raise EngineError(f"the process ended. Its last output:\n{self.log.tail()}")

    def stop(self) -> None:
        """Returns once the command and all its descendants are gone."""
        self._lifeline.close()
        self._child.wait()
        _running.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        for stream in filter(None, (self._child.stdin, self._child.stdout, self.log.file)):
            with suppress(BrokenPipeError):
                stream.close()


def stop_all() -> None:
    """After an interrupt: threads that wait on a process return at once."""
    for process in list(_running):
        process.stop()


def run(command: Sequence[str | Path], failure: str, env: Mapping[str, str] = {}) -> str:
    """Run a tool to its end and return its output. `failure` opens the error if it fails."""
    with Process(command, env, cwd=Path.cwd()) as process:
        if process.wait():
            raise EngineError(f"{failure}:\n{process.log.tail()}")
        return process.log.end()


@contextmanager
def reserved_port(port: int = 0) -> Iterator[int]:
    """A loopback port that no other run is handed meanwhile, yet a server can listen on."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            holder.bind((LOOPBACK, port))
        except OSError as error:
            raise ParityError(f"cannot listen on port {port}: {error.strerror}; choose another") from None
        yield holder.getsockname()[1]


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def await_ready(
    name: str, ready: Callable[[], bool], alive: Callable[[], bool], log: Callable[[], str], seconds: float
) -> None:
    started = time.monotonic()
    while not ready():
        waited = time.monotonic() - started
        if not alive():
            raise EngineError(f"{name} failed to start. The end of its log:\n{log()}")
        if waited > seconds:
            raise EngineError(f"{name} was not ready after {seconds:g} s. The end of its log:\n{log()}")
        time.sleep(min(0.02 + waited / 50, 1))
