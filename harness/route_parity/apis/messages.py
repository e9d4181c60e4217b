"""`messages`: the request in the words of the Anthropic Messages API."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

from route_parity.apis import translation
from route_parity.apis.translation import Call, Inexpressible, Translated, Turn, as_parts, renamed
from route_parity.core import wire
from route_parity.core.wire import Body
from route_parity.engines.sglang import readout

_CHOICES = {"auto": "auto", "required": "any", "none": "none"}
_EFFORTS = ("low", "medium", "high", "xhigh", "max")


def _content(turn: Turn) -> str | list[Body]:
    return turn.content if isinstance(turn.content, str) else as_parts(turn.content, "text")


def _tool_use(call: Call) -> Body:
    arguments = call.function["arguments"]
    with suppress(ValueError, RecursionError):
        arguments = wire.loads(arguments) if isinstance(arguments, str) else arguments
    if not isinstance(arguments, dict):
        raise Inexpressible(f"{call.at}.function.arguments, which is not a plain JSON object")
    function = renamed(call.function | {"arguments": arguments}, {"arguments": "input"})
    return {"type": "tool_use", "id": call.id, **function}


def _message(turn: Turn) -> Body:
    content = _content(turn)
    if turn.role == "tool":
        result = {"type": "tool_result", "tool_use_id": turn.call_id, "content": content}
        return {"role": "user", "content": [result]}
    if turn.calls or turn.reasoning is not None:
        thinking = {"type": "thinking", "thinking": turn.reasoning, "signature": ""}
        content = [
            *[thinking] * (turn.reasoning is not None),
            *(as_parts(filter(None, [content]), "text") if isinstance(content, str) else content),
            *map(_tool_use, turn.calls),
        ]
    return {"role": turn.role, "content": content}


def _tool_choice(body: Body) -> Body:
    choice = body.get("tool_choice", "auto")
    if isinstance(choice, str) and choice in _CHOICES:
        translated: Body = {"type": _CHOICES[choice]}
    else:
        translated = {"type": "tool", "name": translation.named_choice(choice)}
    if body.get("parallel_tool_calls") is False and choice != "none":
        translated["disable_parallel_tool_use"] = True
    return translated


def _check_ending(body: Body, turns: list[Turn]) -> None:
    """The API has no flag for it: a final assistant message is always continued."""
    last = turns[-1] if turns and turns[-1].role == "assistant" else None
    if not body.get("continue_final_message"):
        if last:
            raise Inexpressible("a final assistant message that is not to be continued")
        if "add_generation_prompt" in body:
            raise Inexpressible("$.add_generation_prompt")
    elif last is None or last.calls:
        raise Inexpressible("continuing anything but an assistant's text")


class Messages(Translated):
    path = "/v1/messages"
    fields: ClassVar[Mapping[str, str]] = {
        "messages": "0",
        "tools": "0",
        "tool_choice": "0",
        "parallel_tool_calls": "0",
        "continue_final_message": "0",
        "add_generation_prompt": "0",
        "stream": "0",
        "reasoning_effort": "0.5.14",
    }

    def translate(self, body: Body) -> Body:
        turns = translation.turns(body)
        _check_ending(body, turns)
        result: Body = {"max_tokens": 1}
        if turns and turns[0].role == "system":
            result["system"] = _content(turns.pop(0))
        result["messages"] = self._messages(turns)
        if "tools" in body:
            tools = translation.functions(body, "name parameters", "description strict")
            result["tools"] = [self._tool(*each) for each in tools]
        if "tool_choice" in body or body.get("parallel_tool_calls") is False:
            result["tool_choice"] = _tool_choice(body)
        if "reasoning_effort" in body:
            if body["reasoning_effort"] not in _EFFORTS:
                raise Inexpressible(f"a reasoning effort other than {', '.join(_EFFORTS)}")
            result["output_config"] = {"effort": body["reasoning_effort"]}
        return result | {"stream": body.get("stream", False)}

    def _messages(self, turns: list[Turn]) -> list[Body]:
        messages: list[Body] = []
        for turn, before in zip(turns, [None, *(each.role for each in turns)], strict=False):
            if turn.role == "developer":
                raise Inexpressible("the `developer` role")
            if turn.role == "system":
                self.needs("0.5.14", "a system message that is not first")
            if turn.role == before == "tool":
                messages[-1]["content"] += _message(turn)["content"]
            elif turn.role == before != "system":
                raise Inexpressible(f"two {before} messages in a row, which it takes for one")
            else:
                messages.append(_message(turn))
        return messages

    def _tool(self, at: str, function: Body) -> Body:
        if not isinstance(function["parameters"], dict) or "type" not in function["parameters"]:
            raise Inexpressible(f"{at}.parameters without `type`")
        if "description" in function:
            translation.string(function["description"], f"{at}.description")
        if "strict" in function:
            self.needs("0.5.23", "a tool's `strict`")
            if not isinstance(function["strict"], bool):
                raise Inexpressible(f"{at}.strict, which is neither true nor false")
        return renamed(function, {"parameters": "input_schema"})

    def count(self, events: list[Any]) -> Any:
        """`input_tokens` leaves out what a cache served."""
        fresh, *cached = (
            readout.whole_number(readout.find(events, ("usage", name), ("message", "usage", name)))
            for name in ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        )
        return None if fresh is None else fresh + sum(filter(None, cached))
