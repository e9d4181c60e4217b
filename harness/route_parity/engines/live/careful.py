"""Posting to someone's server so that its other clients do not notice.

A router takes a worker out of service after a run of failed requests, and many cases are there to be refused.
sglang-router's default is ten in a row, 4xx and 5xx alike, and it tries a 500 five times. A success starts the count
again. So one request is in flight at a time, and each that fails is followed by some that succeed.
"""

import json
import random
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any

import httpx

from route_parity.apis import chat
from route_parity.core import wire
from route_parity.core.template_input import is_text, objects
from route_parity.system.endpoint import BUSY, Access, Endpoint, Reply

_PLAIN_TEXT = "Hello."
_SHORT = 2000


def _texts(body: Mapping[str, Any]) -> Iterator[str]:
    for message in objects(body.get("messages")) + objects(body.get("input")):
        content, reasoning = message.get("content"), message.get("reasoning_content")
        if isinstance(content, str):
            yield content
        yield from (part["text"] for part in objects(content) if is_text(part))
        if isinstance(reasoning, str):
            yield reasoning
    if isinstance(body.get("text"), str):
        yield body["text"]


def _routing_text(request: httpx.Request) -> str:
    """A router that keeps caches warm sends a request to the worker that last had its text."""
    text = " ".join(filter(None, _texts(json.loads(request.content))))
    return text.encode(errors="replace").decode() or _PLAIN_TEXT


class CarefulEndpoint(Endpoint):
    def __init__(self, url: str, access: Access, turn: AbstractContextManager[object], **limits: Any) -> None:
        """`turn` is held for a request and for those that make up for it."""
        super().__init__(url, access, **limits)
        self._turn = turn
        self.model = ""
        """The name under which the server answers."""
        self.posts = 0
        self._has_served = False
        self._was_busy: httpx.Request | None = None

    def post(self, path: str, body: object, headers: Mapping[str, str] = {}) -> Reply:
        with self._turn:
            return super().post(path, body, headers)

    def _attempt(self, request: httpx.Request) -> Reply:
        if request.method != "POST":
            return super()._attempt(request)
        # A busy server has asked for a wait, so that failure is made up for only now.
        if earlier := self._was_busy:
            self._was_busy = None
            plain = self._make_up_for(earlier)
            if plain and plain.status in BUSY:
                self._was_busy = earlier
                return plain
        reply = self._counted(request)
        if reply.status == 200:
            self._has_served = True
        elif not self._has_served:
            pass  # It is the set-up that is wrong, or the model is still loading.
        elif reply.status in BUSY:
            self._was_busy = request
        else:
            self._make_up_for(request)
            if reply.status >= 500:
                # The router's tries may have gone to several workers.
                self._make_up_for(request)
        return reply

    def _counted(self, request: httpx.Request) -> Reply:
        self.posts += 1
        return super()._attempt(request)

    def _say(self, text: str) -> Reply:
        body = {"model": self.model, "messages": [{"role": "user", "content": text}], "max_tokens": 1}
        return self._counted(self._request("POST", chat.PATH, wire.dumps(body).encode(), {}))

    def _make_up_for(self, failed: httpx.Request) -> Reply | None:
        """Gives the reply to a plain request. That goes first, since the failed one's text may be what fails."""
        with suppress(httpx.HTTPError):
            plain = self._say(_PLAIN_TEXT)
            if plain.status != 200:
                return plain
            text = _routing_text(failed)
            status = self._say(text).status
            if 400 <= status < 500 and len(text) > _SHORT:
                status = self._say(text[:_SHORT]).status
            # With always the same number in between, a router that takes turns would give one worker every refusal.
            if status != 200 or random.random() < 0.5:
                self._say(_PLAIN_TEXT)
            return plain
        return None
