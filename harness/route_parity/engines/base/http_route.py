"""A route that posts to a server: which replies are refusals, and which are failures."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import msgspec
from msgspec.structs import replace

from route_parity.apis.replies import events_of
from route_parity.core import reading
from route_parity.core.errors import EngineError
from route_parity.core.lookup import find, whole_number
from route_parity.core.reading import Outcome, Reading
from route_parity.core.wire import Body
from route_parity.engines.base.route import PLAIN_REQUEST, Route, Site
from route_parity.engines.base.server import Ask
from route_parity.system.endpoint import NoReplyError, Reply
from route_parity.system.pipeline import PipeliningEndpoint

# A gateway or a busy server fails now and then. More often than this, it is broken.
_PASSING_ERRORS = 2
_REJECTS = (400, 413, 422)
_STUB = b"route-parity stub called"
_HINTS = {
    "HTTP 401": "Give the key with --api-key-env.",
    "HTTP 403": "Check the key that --api-key-env names.",
    "HTTP 404": "Check the URL, and the model's name (--served-model).",
}


class ServerError(Exception):
    """A 5xx: the request's fault or the server's, which one reply cannot tell."""

    def __init__(self, status: int, complaint: str) -> None:
        super().__init__(complaint)
        self.status = status


class HttpRoute(Route):
    path: str

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.server = site.server
        self._ask = Ask()
        self._down: Reading | None = None
        self._passing_errors = count(1)

    @abstractmethod
    def body(self, request: str) -> Body | Reading:
        """What to post, or the reading if there is nothing to post."""

    @abstractmethod
    def count(self, events: list[Any]) -> Any:
        """The `prompt_tokens` that a reply reports."""

    def ids(self, events: list[Any]) -> tuple[int, ...] | None:
        return self.server.prompt_ids(events)

    def asks(self) -> Sequence[Ask]:
        """The ways to ask for the prompt, least intrusive first."""
        return [Ask()]

    def open(self) -> Reading:
        first: Reading | None = None
        for ask in self.asks():
            self._ask = ask
            plain = self._plain()
            if plain.ids is not None:
                return plain
            first = first or plain
            if first.outcome is not Outcome.SERVED:
                hint = next((hint for status, hint in _HINTS.items() if status in first.message), "")
                where = f"{self.server.endpoint.name}{self.path}"
                raise EngineError(f"{where} did not serve a plain request: {first.message} {hint}".strip())
        self._ask = self.asks()[0]
        assert first
        return first

    def read(self, request: str) -> Reading:
        if self._down:
            return self._down
        try:
            result = self._read_once(request)
        except ServerError as error:
            result = self._unless_down() or self._read_again(request, error)
        else:
            if result.outcome is Outcome.FAILED:
                result = self._unless_down() or result
        # A part of a server can be down while plain requests, which go to another part, are served.
        if result.outcome in (Outcome.REFUSED, Outcome.FAILED) and (trouble := self.server.trouble()):
            return reading.failed(trouble)
        return result

    def read_all(self, requests: Sequence[str]) -> list[Reading]:
        endpoint = self.server.endpoint
        if not isinstance(endpoint, PipeliningEndpoint):
            return super().read_all(requests)
        readings: list[Reading] = []
        while rest := requests[len(readings) :]:
            if len(rest) > 1 and not self._down:
                with suppress(NoReplyError):
                    readings += self._read_together(endpoint, rest)
            if len(readings) < len(requests):
                # The last request, or the one that ended the connection.
                readings.append(self.read(requests[len(readings)]))
        return readings

    def _read_together(self, endpoint: PipeliningEndpoint, requests: Sequence[str]) -> list[Reading]:
        """The readings up to the first request that got no reply. One that went wrong is read again by itself."""
        bodies = [self.body(request) for request in requests]
        posted = [self._asking(body) for body in bodies if not isinstance(body, Reading)]
        replies = iter(endpoint.post_all(self.path, posted, self._ask.headers))
        readings = []
        for request, body in zip(requests, bodies, strict=True):
            result = body if isinstance(body, Reading) else next(replies, None)
            if result is None:
                break
            if isinstance(result, Reply):
                result = self._settled(request, result)
            readings.append(result)
        return readings

    def _settled(self, request: str, reply: Reply) -> Reading:
        try:
            result = self._interpret(reply)
        except ServerError as error:
            return self._unless_down() or self._read_again(request, error)
        # After a stub's call, a second try could be answered from a cache that the stub has filled.
        return self.read(request) if result.outcome is Outcome.FAILED and _STUB not in reply.content else result

    def _read_again(self, request: str, first: ServerError) -> Reading:
        try:
            result = self._read_once(request)
        except ServerError as second:
            if first.status != second.status:
                return reading.failed(f"{self.server.endpoint.name}{self.path}: {second}")
            # Unless the server has gone down meanwhile, it is this request that it cannot take.
            return self._unless_down() or reading.refused(str(second))
        if next(self._passing_errors) > _PASSING_ERRORS:
            return reading.failed(f"{self.server.endpoint.name}{self.path} keeps failing on a first try: {first}")
        self.site.progress.notice(f"{self.server.endpoint.name}{self.path} failed once, with HTTP {first.status}.")
        return result

    def _plain(self) -> Reading:
        try:
            return self._read_once(PLAIN_REQUEST)
        except ServerError as error:
            return reading.failed(str(error))

    def _unless_down(self) -> Reading | None:
        """Once plain requests fail too, the rest are not sent: each would wait out its own time-out."""
        if self._down is None:
            plain = self._plain()
            if plain.outcome is not Outcome.SERVED and self._plain().outcome is not Outcome.SERVED:
                cause = self.server.trouble() or f"{self.server.endpoint.name} stopped serving: {plain.message}"
                self._down = reading.failed(cause)
        return self._down

    def replay(self, request: str) -> tuple[str, Body] | None:
        body = self.body(request)
        return None if isinstance(body, Reading) or not self.server.is_typical else (self.path, body)

    def post(self, body: Body) -> Reply:
        return self.server.endpoint.post(self.path, self._asking(body), self._ask.headers)

    def _asking(self, body: Body) -> Body:
        if body.get("stream") and not self._ask.on_streams:
            return body
        return {**body, **self._ask.fields}

    def _read_once(self, request: str) -> Reading:
        try:
            body = self.body(request)
            return body if isinstance(body, Reading) else self._read_body(body)
        except NoReplyError as error:
            return reading.failed(self.server.trouble() or str(error))

    def _read_body(self, body: Body) -> Reading:
        return self._interpret(self.post(body))

    def _interpret(self, reply: Reply) -> Reading:
        endpoint = self.server.endpoint
        events = events_of(reply) if reply.status == 200 else None
        if events and (error := find(events, ("error",), ("response", "error"))):
            # A stream has sent its 200 by the time that it fails.
            status = whole_number(find([error], ("code",))) or 500
            reply, events = Reply(status, msgspec.json.encode({"error": error})), None
        if events:
            return self.served(events)
        if reply.status in _REJECTS and _STUB not in reply.content:
            return reading.refused(endpoint.complaint(reply))
        if reply.status >= 500 and _STUB not in reply.content:
            raise ServerError(reply.status, endpoint.complaint(reply))
        what = "an unreadable or cut reply" if reply.status == 200 else endpoint.complaint(reply)
        return reading.failed(f"{endpoint.name}{self.path} gave {what}")

    def served(self, events: list[Any]) -> Reading:
        result = Reading(ids=self.ids(events), count=whole_number(self.count(events)))
        if result.count is None:
            message = f"{self.server.endpoint.name}{self.path} gave a reply without prompt_tokens"
            return replace(result, outcome=Outcome.FAILED, message=message)
        if result.ids is None and self.server.shows_every_prompt:
            return reading.failed(
                f"the prompt for {self.path} could not be told from another, such as one that timed out"
            )
        return result
