"""`chat` and `stream`: the server renders the request."""

from collections.abc import Sequence
from typing import Any

from route_parity.apis import chat
from route_parity.core import reading
from route_parity.core.lookup import find
from route_parity.core.reading import Reading
from route_parity.core.wire import Body
from route_parity.engines.base.http_route import HttpRoute
from route_parity.engines.base.route import PLAIN_REQUEST
from route_parity.engines.base.server import Ask

# They change the output and not the prompt, and the queued route does not send them.
_STEERING = (
    "stop",
    "stop_token_ids",
    "stop_regex",
    "ignore_eos",
    "logit_bias",
    "frequency_penalty",
    "presence_penalty",
    "repetition_penalty",
    "stream_options",
)


def spoken(pieces: list[Any], *, stopped: bool) -> str | None:
    """Generated tokens as one text, without the token that stopped it. None if a server gave no text."""
    if not all(isinstance(each, str) for each in pieces):
        return None
    return "".join(pieces[:-1] if stopped else pieces)


class Chat(HttpRoute):
    path = chat.PATH

    def asks(self) -> Sequence[Ask]:
        return self.server.chat_asks

    def _sendable(self, request: str, tokens: int = 1) -> Body:
        body = chat.limited(request, self.server.model, tokens)
        for name in self.server.withheld(body):
            del body[name]
        return body

    def body(self, request: str) -> Body | Reading:
        body = self._sendable(request)
        reason = self.server.cannot_serve(body)
        return reading.unsupported(reason) if reason else body

    def count(self, events: list[Any]) -> Any:
        return chat.prompt_tokens(events)

    def open(self) -> Reading:
        plain = self.body(PLAIN_REQUEST)
        return plain if isinstance(plain, Reading) else super().open()

    def answer(self, request: str, tokens: int) -> str | None:
        sent = self._sendable(request, tokens)
        body = {name: value for name, value in sent.items() if name not in _STEERING}
        greedy = {"temperature": 0, "n": 1, "stream": False, "logprobs": True}
        choice = find([self.server.endpoint.post(self.path, body | greedy).json()], ("choices", 0))
        # The logprobs have the tokens as generated, before a parser takes tool calls and reasoning out.
        if generated := find([choice], ("logprobs", "content")):
            pieces = [find([each], ("token",)) for each in generated]
            return spoken(pieces, stopped=find([choice], ("finish_reason",)) != "length")
        parsed = any(find([choice], ("message", name)) for name in ("tool_calls", "reasoning_content"))
        return None if parsed else spoken([find([choice], ("message", "content"))], stopped=False)


class Stream(Chat):
    """Streamed usage is counted by other code than a whole reply's."""

    def body(self, request: str) -> Body | Reading:
        body = super().body(request)
        return body if isinstance(body, Reading) else chat.streamed(body)
