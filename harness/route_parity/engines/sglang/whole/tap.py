"""Reading the ids that a whole server's scheduler receives; `guest/whole/sitecustomize.py` writes them."""

import json
import os
import threading
from collections.abc import Mapping
from typing import IO, Any

from route_parity.system.endpoint import Endpoint, Reply


class TappedEndpoint(Endpoint):
    """Posts one request at a time: not every API's reply names the request that the scheduler saw."""

    def __init__(self, url: str, notes: IO[bytes], **limits: Any) -> None:
        super().__init__(url, **limits)
        self._notes = notes
        self._turn = threading.Lock()
        self._last = threading.local()

    def post(self, path: str, body: object, headers: Mapping[str, str] = {}) -> Reply:
        with self._turn:
            self._last.lines = set()
            self._notes.truncate(0)
            reply = super().post(path, body, headers)
            notes = self._notes.fileno()
            # Each rank, and each of several choices, writes the same line. What follows the last is unfinished.
            self._last.lines = set(os.pread(notes, os.fstat(notes).st_size, 0).split(b"\n")[:-1])
            return reply

    def last_prompt(self) -> list[int] | None:
        """Of this thread's last post. None if another prompt, such as one that timed out, came meanwhile."""
        lines = self._last.lines
        return json.loads(*lines) if len(lines) == 1 else None
