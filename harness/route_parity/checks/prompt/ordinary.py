"""An ordinary request around one value, to see whether a route refuses that value or only its company."""

from collections.abc import Iterable, Iterator
from typing import Any

from route_parity.checks.prompt.values import MISSING, PLAIN_WORD
from route_parity.core.template_input import objects
from route_parity.core.wire import Body

Path = tuple[str | int, ...]

_SYSTEM, _USER, _ANSWER, _LATER_USER, _CALLING, _RESULT = range(6)


def plain_request() -> Body:
    return {"messages": [{"role": "user", "content": PLAIN_WORD}]}


def _with_tool() -> Body:
    parameters = {"type": "object", "properties": {PLAIN_WORD: {"type": "string"}}}
    function = {"name": PLAIN_WORD, "description": PLAIN_WORD, "parameters": parameters}
    return plain_request() | {"tools": [{"type": "function", "function": function}]}


def _conversation() -> Body:
    roles = ("system", "user", "assistant", "user", "assistant", "tool")
    messages: list[Body] = [{"role": role, "content": PLAIN_WORD} for role in roles]
    call = {"id": "call00000", "type": "function", "function": {"name": PLAIN_WORD, "arguments": "{}"}}
    messages[_CALLING]["tool_calls"] = [call]
    messages[_RESULT]["tool_call_id"] = call["id"]
    return {"messages": messages}


def _usual_place(message: Body, index: int, key: str) -> int:
    role = message.get("role")
    if role == "assistant":
        return _CALLING if key == "tool_calls" or (key == "content" and message.get("tool_calls")) else _ANSWER
    if role == "system" and key == "role" and index > 0:
        return _LATER_USER
    if role in ("system", "developer"):
        return _SYSTEM
    return _RESULT if role == "tool" else _USER


def _set(holder: Any, path: Path, value: Any) -> None:
    for step in path[:-1]:
        holder = holder.setdefault(step, {}) if isinstance(holder, dict) else holder[step]
    if value is MISSING:
        holder.pop(path[-1], None)
    else:
        holder[path[-1]] = value


def ordinary_request(body: Body, path: Path, value: Any) -> Body | None:
    """With `value` where such a value usually stands, given its `path` in `body`. None if there is no such place."""
    match path:
        case ("messages", int(), "tool_calls", int(), *inside) if inside:
            ordinary = _conversation()
            _set(ordinary, ("messages", _CALLING, "tool_calls", 0, *inside), value)
        case ("messages", int(index), str(key)):
            message, ordinary = body["messages"][index], _conversation()
            if key == "role" and value == "assistant":
                return None
            place = ordinary["messages"][_usual_place(message, index, key)]
            place["role"] = message.get("role")
            _set(place, (key,), value)
        case ("tools", int(), "function", "parameters", *_, str(keyword)):
            ordinary = _with_tool()
            _set(ordinary, ("tools", 0, "function", "parameters", "properties", PLAIN_WORD, keyword), value)
        case ("tools", int(), "function", str()) | ("tools", int(), str()):
            ordinary = _with_tool()
            _set(ordinary, ("tools", 0, *path[2:]), value)
        case ("messages", *_):
            return None
        case (str(field), *inside):
            ordinary = _with_tool() if field in ("tool_choice", "parallel_tool_calls") else plain_request()
            ordinary[field] = body.get(field) if inside else value
        case _:
            return None
    return ordinary


def _place(body: Body, path: Path) -> Iterator[str]:
    match path:
        case ("messages", int(index), *_):
            if index == 0:
                yield "in the first message"
            elif index == len(body["messages"]) - 1:
                yield "in the last message"
            else:
                yield "midway"
            if body["messages"][index].get("tool_calls"):
                yield "beside calls"
        case ("tools", int(), "function", "parameters", str()):
            yield "at the root"


def company(body: Body, paths: Iterable[Path]) -> str:
    """Where the values at these paths stand, and what else their request has."""
    tools = len(objects(body.get("tools")))
    counted = {0: "no tools", 1: "one tool", 2: "two tools"}.get(tools, "more tools")
    return ", ".join([*sorted({each for path in paths for each in _place(body, path)}), f"with {counted}"])
