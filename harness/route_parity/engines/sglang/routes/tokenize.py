"""`tokenize`: what `/v1/tokenize` says a chat request would become."""

from typing import Any

from route_parity.core.reading import Reading
from route_parity.core.wire import Body
from route_parity.engines.http_route import HttpRoute
from route_parity.engines.sglang import readout
from route_parity.engines.sglang.routes.chat import beyond, limited

# Chat ignores the first three, but here they ask for something else than chat's prompt. Nothing streams here.
_NOT_SENT = ("prompt", "add_special_tokens", "add_generation_prompt", "stream", "stream_options")


class Tokenize(HttpRoute):
    path = "/v1/tokenize"

    def body(self, request: str) -> Body | Reading:
        body = limited(request, self.server.model)
        return beyond(self.server, body) or {key: body[key] for key in body if key not in _NOT_SENT}

    def count(self, events: list[Any]) -> Any:
        return readout.find(events, ("count",))

    def ids(self, events: list[Any]) -> tuple[int, ...] | None:
        return readout.token_ids(readout.find(events, ("tokens",)))
