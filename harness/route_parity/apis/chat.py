"""The Chat Completions API, which cases are written in."""

from contextlib import suppress
from typing import Any

from route_parity.core import wire
from route_parity.core.lookup import find
from route_parity.core.wire import Body

PATH = "/v1/chat/completions"
_MOST_CHOICES = 2


def limited(request: str, model: str, tokens: int = 1) -> Body:
    """The request as written, but for the model's name and the generation limits."""
    body: Body = wire.loads(request)
    body["model"] = model
    limits = [name for name in ("max_tokens", "max_completion_tokens") if name in body] or ["max_tokens"]
    body |= dict.fromkeys(limits, tokens)
    body.pop("min_tokens", None)
    # Servers also take "500" and 500.0.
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


def prompt_tokens(events: list[Any]) -> Any:
    return find(events, ("usage", "prompt_tokens"))
