"""The process that runs the pinned transformers for a harness that is installed beside another."""

import atexit
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any, cast

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import Progress
from route_parity.installs.environment import environment
from route_parity.models import pins
from route_parity.models.guest.reference.packing import pack, unpack
from route_parity.models.guest.reference.tokenizer import Description, Refusal, Rendering
from route_parity.system.process import Process

_handles = count()


class Worker:
    """Its faults are never EngineError, which callers may take for a route's trouble and go on."""

    def __init__(self, progress: Progress) -> None:
        self._title = f"transformers {pins.reference_versions()['transformers']} for the reference"
        python = environment(
            "reference",
            self._title,
            pins.LOCK.read_text(),
            lambda env: env.install("--no-deps", "-r", pins.LOCK),
            progress,
        ).python
        guest = {"PYTHONPATH": str(Path(__file__).with_name("guest"))}
        self._process = Process([python, "-P", "-m", "reference"], guest, dialogue=True)
        self._lock = threading.Lock()
        self._closed, self._last_words = False, ""
        self._released = deque[int]()

    def alive(self) -> bool:
        return self._process.alive()

    def release(self, handle: int) -> None:
        """Told with the next question: the garbage collector may call this in the middle of one."""
        self._released.append(handle)

    def call(self, function: str, **arguments: Any) -> Any:
        with self._lock:
            released = [self._released.popleft() for _ in range(len(self._released))]
            outcome, result = unpack(self._ask(pack((function, arguments, released))))
        if outcome == "refused":
            raise Refusal(result)
        if outcome == "failed":
            raise ParityError(f"the process that runs {self._title} failed: {result}")
        return result

    def _ask(self, question: str) -> str:
        # In a fork of the harness the process counts as ended, which keeps the fork off its parent's pipes.
        if self.alive():
            try:
                return str(self._process.ask(question))
            except EngineError:
                pass
            except BaseException:
                # After an interrupt, the answer that is still to come would be taken for the next question's.
                self.close()
                raise
        self.close()
        raise ParityError(
            f"the process that runs {self._title} has ended, and a new run starts another. {self._last_words}".strip()
        )

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            with self._process:
                if output := self._process.log.tail():
                    self._last_words = f"Its last output:\n{output}"


class WorkerTokenizer:
    """A `LoadedTokenizer` in the worker, which keeps it for as long as this object lives."""

    def __init__(self, worker: Worker, folder: str, trust_remote_code: bool) -> None:
        self._worker, self._handle = worker, next(_handles)
        worker.call("load", handle=self._handle, folder=folder, trust_remote_code=trust_remote_code)
        weakref.finalize(self, worker.release, self._handle)

    def _use(self, method: str, *arguments: Any) -> Any:
        return self._worker.call("use", handle=self._handle, method=method, arguments=arguments)

    def describe(self) -> Description:
        return cast(Description, self._use("describe"))

    def encode(self, text: str) -> tuple[int, ...]:
        return tuple(self._use("encode", text))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._use("decode", tuple(ids)))

    def render(self, rendering: Rendering) -> str:
        return str(self._use("render", rendering))


_shared: Worker | None = None
_starting = threading.Lock()


def shared(progress: Progress) -> Worker:
    """One serves every run of this process, since importing transformers takes longer than a small run."""
    global _shared
    with _starting:
        if _shared is None or not _shared.alive():
            stop()
            _shared = Worker(progress)
        return _shared


@atexit.register
def stop() -> None:
    if _shared is not None:
        _shared.close()
