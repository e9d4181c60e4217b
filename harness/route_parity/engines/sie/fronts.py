"""SIE's two ways in, as endpoints that take a chat request.

Each answers with SIE's count, and the ids that the child's scheduler received.
"""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from route_parity.apis.replies import events_of
from route_parity.core import wire
from route_parity.core.lookup import find
from route_parity.engines.sglang import readout
from route_parity.engines.sie import gateway, worker
from route_parity.system.endpoint import Endpoint, NoReplyError, Reply

T = TypeVar("T")
_REQUEST_FAULTS = ("invalid_request", "unsupported_field", "context_exceeded")


def _reply(status: int, **body: Any) -> Reply:
    return Reply(status, msgspec.json.encode(body))


@dataclass(frozen=True)
class Overheard:
    """What SIE keeps from its client; see `guest/sie/tap.py`."""

    child: Reply | None
    exception: str | None

    def served(self, events: list[Any]) -> Reply:
        """SIE passes the echoed ids on, unless it takes them for private reasoning."""
        hidden = self.child.content.decode() if self.child and readout.prompt_ids(events) is None else None
        return _reply(200, usage=find(events, ("usage",)), output=hidden or events)

    def child_error(self) -> Reply | None:
        """SIE replaces the child's error with a fixed sentence."""
        if self.child is None:
            return None
        failed = self.child.status != 200 or find(events_of(self.child) or [], ("error",))
        return self.child if failed else None


class Tap:
    def __init__(self, directory: Path) -> None:
        self._reply, self._exception = directory / "reply", directory / "exception"
        self._turn = threading.Lock()

    def overhear(self, send: Callable[[], T]) -> tuple[T, Overheard]:
        """One request at a time, so that what is overheard belongs to it."""
        with self._turn:
            for file in (self._reply, self._exception):
                file.unlink(missing_ok=True)
            result = send()
            status, _, content = _content(self._reply).partition(b"\n")
            child = Reply(int(status), content) if status else None
            return result, Overheard(child, _content(self._exception).decode() or None)


def _content(file: Path) -> bytes:
    with suppress(FileNotFoundError):
        return file.read_bytes()
    return b""


class HttpFront(Endpoint):
    def __init__(self, url: str, tap: Tap, timeout: float, trouble: Callable[[], str | None]) -> None:
        super().__init__(url, timeout=timeout, retries=0)
        self._tap, self._trouble = tap, trouble

    def post(self, path: str, body: object, headers: Mapping[str, str] = {}) -> Reply:
        reply, heard = self._tap.overhear(lambda: self._once_loaded(path, body))
        events = events_of(reply) if reply.status == 200 else None
        if events and not find(events, ("error",)):
            return heard.served(events)
        return heard.child_error() or reply

    def _once_loaded(self, path: str, body: object) -> Reply:
        """SIE asks for a wait of five seconds, which a weightless child does not need."""
        deadline = time.monotonic() + self._timeout
        while (reply := super().post(path, body)).status == 503:
            if time.monotonic() > deadline or self._trouble():
                raise NoReplyError(f"SIE did not load the model: {self.complaint(reply)}")
            time.sleep(0.1)
        return reply


class WorkerFront(Endpoint):
    """A model of the gateway, then the real worker."""

    def __init__(self, url: str, tap: Tap, timeout: float, socket: Path, model: str) -> None:
        super().__init__(url, timeout=timeout, retries=0)
        self.name = "SIE's worker for "
        self._tap, self._socket, self._model = tap, socket, model

    def post(self, path: str, body: object, headers: Mapping[str, str] = {}) -> Reply:
        try:
            parameters = gateway.work_parameters(wire.dumps(body))
        except gateway.Rejection as rejection:
            return _reply(400, error=f"the modelled gateway rejects it: {rejection}")
        events, heard = self._tap.overhear(
            lambda: worker.generate(self._socket, self._model, parameters, self._timeout)
        )
        # With usage, an error is about the output, such as one token that is all reasoning.
        if find(events, ("usage",)):
            return heard.served(events)
        error = find(events, ("error",))
        if error is None:
            why = heard.exception or find(events, ("reason",)) or "it gave no reason"
            raise NoReplyError(f"SIE's worker handed the request back: {why}")
        message = ": ".join(filter(None, [error["message"], heard.exception]))
        return heard.child_error() or _reply(400 if error["code"] in _REQUEST_FAULTS else 500, error=message)
