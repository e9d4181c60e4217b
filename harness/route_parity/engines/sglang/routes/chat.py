"""`chat` and `stream`: the server renders the request."""

from contextlib import suppress
from typing import Any

from route_parity.core import reading, wire
from route_parity.core.reading import Reading
from route_parity.core.template_input import has_media
from route_parity.core.wire import Body
from route_parity.engines.http_route import HttpRoute
from route_parity.engines.route import PLAIN_REQUEST
from route_parity.engines.server import Server
from route_parity.engines.sglang import readout
from route_parity.engines.sglang.readout import Ask

_MOST_CHOICES = 2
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


def limited(request: str, model: str, tokens: int = 1) -> Body:
    """The request as written, but for the model's name and the generation limits."""
    body: Body = wire.loads(request)
    body["model"] = model
    limits = [name for name in ("max_tokens", "max_completion_tokens") if name in body] or ["max_tokens"]
    body |= dict.fromkeys(limits, tokens)
    body.pop("min_tokens", None)
    # SGLang also takes "500" and 500.0.
    with suppress(ValueError):
        if float(str(body.get("n"))) > _MOST_CHOICES:
            body["n"] = _MOST_CHOICES
    if body.get("stream") is True:
        body = streamed(body)
    return body


def streamed(body: Body) -> Body:
    options = body.get("stream_options")
    return body | {
        "stream": True,
        "stream_options": (options if isinstance(options, dict) else {}) | {"include_usage": True},
    }


def beyond(server: Server, body: Body) -> Reading | None:
    """The reading of a request that this server is known not to serve."""
    if server.weightless and has_media(body):
        return reading.unsupported("the weightless engine takes no image, audio or video")
    reason = server.cannot_serve(body)
    return reading.unsupported(reason) if reason else None


def spoken(pieces: list[Any], *, stopped: bool) -> str | None:
    """Generated tokens as one text, without the token that stopped it. None if a server gave no text."""
    return "".join(pieces[: len(pieces) - stopped]) if all(isinstance(each, str) for each in pieces) else None


class Chat(HttpRoute):
    path = "/v1/chat/completions"
    asks = (
        Ask(),
        Ask(headers={"x-sglext-return-input-ids": "1"}),
        Ask({"return_input_ids_in_sglext": True}),
        Ask({"return_prompt_token_ids": True}),
    )

    def body(self, request: str) -> Body | Reading:
        body = limited(request, self.server.model)
        return beyond(self.server, body) or body

    def open(self) -> Reading:
        plain = self.body(PLAIN_REQUEST)
        return plain if isinstance(plain, Reading) else super().open()

    def answer(self, request: str, tokens: int) -> str | None:
        body = {
            name: value for name, value in limited(request, self.server.model, tokens).items() if name not in _STEERING
        }
        greedy = {"temperature": 0, "n": 1, "stream": False, "logprobs": True}
        choice = readout.find([self.server.endpoint.post(self.path, body | greedy).json()], ("choices", 0))
        # The logprobs have the tokens as generated, before a parser takes tool calls and reasoning out.
        if generated := readout.find([choice], ("logprobs", "content")):
            pieces = [readout.find([each], ("token",)) for each in generated]
            return spoken(pieces, stopped=readout.find([choice], ("finish_reason",)) != "length")
        parsed = any(readout.find([choice], ("message", name)) for name in ("tool_calls", "reasoning_content"))
        return None if parsed else spoken([readout.find([choice], ("message", "content"))], stopped=False)


class Stream(Chat):
    """Streamed usage is counted by other code than a whole reply's."""

    def body(self, request: str) -> Body | Reading:
        body = super().body(request)
        return body if isinstance(body, Reading) else streamed(body)
