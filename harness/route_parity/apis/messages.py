"""A chat request in the words of the Anthropic Messages API."""

from contextlib import suppress
from typing import Any

from route_parity.apis import features, translation
from route_parity.apis.translation import Api, Call, Inexpressible, Turn, as_parts, renamed
from route_parity.core import wire
from route_parity.core.lookup import find, whole_number
from route_parity.core.wire import Body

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
    if not turn.calls and turn.reasoning is None:
        return {"role": turn.role, "content": content}
    blocks: list[Body] = []
    if turn.reasoning is not None:
        blocks.append({"type": "thinking", "thinking": turn.reasoning, "signature": ""})
    if content:
        blocks += as_parts([content], "text") if isinstance(content, str) else content
    return {"role": turn.role, "content": [*blocks, *map(_tool_use, turn.calls)]}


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


class MessagesApi(Api):
    path = "/v1/messages"
    fields = (
        "messages tools tool_choice parallel_tool_calls continue_final_message add_generation_prompt stream "
        "reasoning_effort"
    )

    def _translate(self, body: Body) -> Body:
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
                self.require(features.LATER_SYSTEM_MESSAGE)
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
            self.require(features.STRICT_TOOL)
            if not isinstance(function["strict"], bool):
                raise Inexpressible(f"{at}.strict, which is neither true nor false")
        return renamed(function, {"parameters": "input_schema"})

    def prompt_tokens(self, events: list[Any]) -> Any:
        """`input_tokens` leaves out what a cache served."""
        fresh, *cached = (
            whole_number(find(events, ("usage", name), ("message", "usage", name)))
            for name in ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        )
        return None if fresh is None else fresh + sum(filter(None, cached))
