"""What makes a conversation valid, for shrinking to keep."""

from itertools import pairwise
from typing import Any

from route_parity.core.template_input import chosen_tool, objects
from route_parity.core.wire import Body


def _name(holder: Body) -> Any:
    return holder["function"].get("name") if isinstance(holder.get("function"), dict) else None


def _untyped(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    properties = schema.get("properties")
    inner = properties.values() if isinstance(properties, dict) else ()
    return not schema.keys() & {"type", "anyOf", "oneOf", "$ref", "enum"} or any(map(_untyped, inner))


def _turn_faults(messages: list[Body]) -> set[str]:
    roles = [message.get("role") for message in messages]
    spoken = [role for role in roles if role not in ("system", "developer")]
    faults = {
        "no user message": "user" not in roles,
        "does not open with the user": spoken[:1] != ["user"],
        "ends with the assistant": roles[-1:] == ["assistant"],
        "one role twice": any(first == second and first != "tool" for first, second in pairwise(spoken)),
        "no role": None in roles,
        "no content": any("content" not in each for each in messages),
        "empty content": any(not each.get("content") and not each.get("tool_calls") for each in messages),
        "incomplete part": any(
            "type" not in part or (part["type"] == "text" and "text" not in part)
            for each in messages
            for part in objects(each.get("content"))
        ),
    }
    return {fault for fault, present in faults.items() if present}


def _call_faults(messages: list[Body]) -> set[str]:
    faults = set()
    waiting: list[Any] = []
    for message in messages:
        if message.get("role") == "tool":
            if "tool_call_id" in message and message["tool_call_id"] in waiting:
                waiting.remove(message["tool_call_id"])
            else:
                faults.add("result without a call")
            continue
        if waiting:
            faults.add("call without a result")
        calls = objects(message.get("tool_calls"))
        waiting = [call.get("id") for call in calls]
        if message.get("tool_calls") == []:
            faults.add("empty list of calls")
        if not all(_name(call) and "arguments" in call["function"] and {"id", "type"} <= call.keys() for call in calls):
            faults.add("incomplete call")
    if waiting:
        faults.add("call without a result")
    return faults


def faults(body: Body) -> set[str]:
    """The ways in which the chat API would call this request malformed."""
    messages, tools = objects(body.get("messages")), objects(body.get("tools"))
    choice = body.get("tool_choice")
    of_tools = {
        "empty list of tools": body.get("tools") == [],
        "incomplete tool": not all(_name(tool) and "type" in tool for tool in tools),
        "schema without a type": any(_untyped(tool["function"].get("parameters")) for tool in tools if _name(tool)),
        "choice without tools": choice is not None and not tools,
        "choice of no tool": isinstance(choice, dict)
        and not ("type" in choice and chosen_tool(body) in [_name(tool) for tool in tools]),
    }
    return _turn_faults(messages) | _call_faults(messages) | {fault for fault, present in of_tools.items() if present}
