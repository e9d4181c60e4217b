"""`tokenize`: what `/v1/tokenize` says a chat request would become."""

from typing import Any

from route_parity.apis import chat
from route_parity.core import reading
from route_parity.core.lookup import find, token_ids
from route_parity.core.reading import Reading
from route_parity.core.wire import Body
from route_parity.engines.base.http_route import HttpRoute

# Chat ignores the first three, but here they ask for something else than chat's prompt. Nothing streams here.
_NOT_SENT = ("prompt", "add_special_tokens", "add_generation_prompt", "stream", "stream_options")


class Tokenize(HttpRoute):
    path = "/v1/tokenize"

    def body(self, request: str) -> Body | Reading:
        body = chat.limited(request, self.server.model)
        if reason := self.server.cannot_serve(body):
            return reading.unsupported(reason)
        return {key: body[key] for key in body if key not in _NOT_SENT}

    def count(self, events: list[Any]) -> Any:
        return find(events, ("count",))

    def ids(self, events: list[Any]) -> tuple[int, ...] | None:
        return token_ids(find(events, ("tokens",)))
