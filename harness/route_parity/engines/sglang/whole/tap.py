"""Reading the ids that a whole server's scheduler receives; `guest/whole/sitecustomize.py` writes them."""

import json
import os
import re
import threading
from collections.abc import Mapping
from typing import IO, Any

from route_parity.apis.replies import events_of
from route_parity.core.lookup import find
from route_parity.engines.sglang.whole.turns import Turns
from route_parity.system.endpoint import Endpoint, Reply

_NEVER_SCHEDULED = ("/v1/tokenize", "/v1/detokenize")
# Each note is a line such as `["rid", [1, 2, 3]]`. The file may end in one that is unfinished.
_NOTE = re.compile(rb'^\["(.*)", (\[[^"\n]*\])\]$', re.MULTILINE)
# The Rust front end adds a serial number to the id that it replies with, and in 0.5.20 the choice's number too.
_ADDED_BY_RUST = re.compile(rb"(-\d+)?#[0-9a-f]+$")

Notes = list[tuple[bytes, bytes]]
"""A request's id and its prompt, as the scheduler wrote them."""


def _ids_in(reply: Reply) -> set[bytes]:
    found = (find([event], ("id",), ("meta_info", "id"), ("response", "id")) for event in events_of(reply) or [])
    return {json.dumps(each)[1:-1].encode() for each in found if isinstance(each, str)}


def _prompts_named(reply: Reply, notes: Notes) -> set[bytes]:
    """Each rank, and each of several choices, notes the same prompt."""
    ids = _ids_in(reply)
    return {prompt for rid, prompt in notes if rid in ids or _ADDED_BY_RUST.sub(b"", rid) in ids}


class TappedEndpoint(Endpoint):
    """Ties each reply to the scheduler's note by its id.

    Not every API replies with the id that the scheduler saw. So a path's requests go alone until one reply has.
    """

    def __init__(self, url: str, notes: IO[bytes], *, overlap: bool, **limits: Any) -> None:
        """Without `overlap`, every request goes alone."""
        super().__init__(url, **limits)
        self._notes, self._overlap = notes.fileno(), overlap
        self._turns = Turns(on_idle=lambda: notes.truncate(0))
        self._naming_paths: set[str] = set()
        self._last = threading.local()

    def post(self, path: str, body: object, headers: Mapping[str, str] = {}) -> Reply:
        self._last.prompts = set()
        if path in _NEVER_SCHEDULED:
            return super().post(path, body, headers)
        if self._overlap and path in self._naming_paths:
            with self._turns.shared():
                reply, notes = self._post_and_read(path, body, headers)
            self._last.prompts = _prompts_named(reply, notes)
            if reply.status != 200 or len(self._last.prompts) == 1:
                return reply
        return self._post_alone(path, body, headers)

    def _post_alone(self, path: str, body: object, headers: Mapping[str, str]) -> Reply:
        with self._turns.alone():
            reply, notes = self._post_and_read(path, body, headers)
        if named := _prompts_named(reply, notes):
            self._naming_paths.add(path)
        self._last.prompts = named or {prompt for _, prompt in notes}
        return reply

    def _post_and_read(self, path: str, body: object, headers: Mapping[str, str]) -> tuple[Reply, Notes]:
        """With all the notes that were written meanwhile."""
        start = os.fstat(self._notes).st_size
        reply = super().post(path, body, headers)
        return reply, _NOTE.findall(os.pread(self._notes, os.fstat(self._notes).st_size - start, start))

    def last_prompt(self) -> list[int] | None:
        """Of this thread's last post. None if it cannot be told from another, such as one that timed out."""
        prompts = self._last.prompts
        return json.loads(*prompts) if len(prompts) == 1 else None
