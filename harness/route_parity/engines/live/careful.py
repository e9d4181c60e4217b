"""Posting to someone's server so that its other clients do not notice.

A router takes a worker out of service after a run of failed requests, and many cases are there to be refused.
sglang-router's default is ten in a row, 4xx and 5xx alike, and it tries a 500 five times. A success starts the count
again. So one request is in flight at a time, and each that fails is followed by some that succeed.
"""

import random
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any

from route_parity.apis import chat
from route_parity.core.template_input import is_text, objects
from route_parity.system.endpoint import BUSY, Access, Endpoint, NoReplyError, Reply

_PLAIN_TEXT = "Hello."
_MOST_CHARACTERS = 2000


def _texts(body: Mapping[str, Any]) -> Iterator[str]:
    for message in objects(body.get("messages")) + objects(body.get("input")):
        content = message.get("content")
        if isinstance(content, str):
            yield content
        yield from (part["text"] for part in objects(content) if is_text(part))
    if isinstance(body.get("text"), str):
        yield body["text"]


def _routing_text(body: object) -> str:
    """A router that keeps caches warm sends a request to the worker that last had its text."""
    text = " ".join(filter(None, _texts(body))) if isinstance(body, dict) else ""
    return text[:_MOST_CHARACTERS].encode(errors="replace").decode() or _PLAIN_TEXT


class CarefulEndpoint(Endpoint):
    def __init__(self, url: str, access: Access, turn: AbstractContextManager[object], **limits: Any) -> None:
        """`turn` is held for a request and for those that make up for it."""
        super().__init__(url, access, **limits)
        self._turn = turn
        self.model = ""
        """The name under which the server answers."""
        self.posts = 0
        self._has_served = False

    def post(self, path: str, body: object, headers: Mapping[str, str] = {}) -> Reply:
        with self._turn:
            reply = self._counted(path, body, headers)
            # Until something has been served, it is the set-up that is wrong, and the run is about to stop.
            if reply.status >= 400 and reply.status not in BUSY and self._has_served:
                with suppress(NoReplyError):
                    self._make_up_for(body, rounds=2 if reply.status >= 500 else 1)
            self._has_served |= reply.status == 200
            return reply

    def _counted(self, path: str, body: object, headers: Mapping[str, str] = {}) -> Reply:
        self.posts += 1
        return super().post(path, body, headers)

    def _is_served(self, text: str) -> bool:
        body = {"model": self.model, "messages": [{"role": "user", "content": text}], "max_tokens": 1}
        return self._counted(chat.PATH, body).status == 200

    def _make_up_for(self, refused: object, rounds: int) -> None:
        for _ in range(rounds):
            # The plain one first, since the text itself may be what fails.
            if not self._is_served(_PLAIN_TEXT):
                return
            text_is_served = self._is_served(_routing_text(refused))
            # With always the same number in between, a router that takes turns would give one worker every refusal.
            if not text_is_served or random.random() < 0.5:
                self._is_served(_PLAIN_TEXT)
