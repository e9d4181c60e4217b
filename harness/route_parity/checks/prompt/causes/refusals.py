"""Request features that one route may refuse and another serve. Each is a way to take one out."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from route_parity.checks.prompt.causes.registry import Paths, drop
from route_parity.core.report import CauseInfo
from route_parity.core.template_input import is_text, objects
from route_parity.core.wire import Body

Removal = Callable[[Body], Paths]
"""Takes a feature out of a body in place, and yields the paths that it changed."""

TOO_LARGE = "refuses-size"
INFO = {
    TOO_LARGE: CauseInfo("Only one route refuses a request of this size.", "Raise that route's limit, or send less.")
}

_BOTH_TAKE = "Leave it out, or send a value that both routes take."
_FIELDS = (
    "tool_choice response_format reasoning_effort reasoning thinking chat_template_kwargs continue_final_message "
    "parallel_tool_calls stop stream_options stream logprobs top_logprobs n"
)


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    info: CauseInfo
    remove: Removal


def feature(name: str, what: str, remedy: str) -> Callable[[Removal], Feature]:
    """Make a function a feature, for `order.py` to list."""

    def describe(remove: Removal) -> Feature:
        return Feature(f"refuses-{name}", CauseInfo(f"Only one route refuses {what}.", remedy), remove)

    return describe


def _messages(body: Body) -> Iterator[tuple[str, Body]]:
    return ((f"$.messages[{index}]", each) for index, each in enumerate(objects(body.get("messages"))))


def _calls(body: Body) -> Iterator[tuple[str, Body]]:
    for at, message in _messages(body):
        for index, call in enumerate(objects(message.get("tool_calls"))):
            if isinstance(call.get("function"), dict):
                yield f"{at}.tool_calls[{index}]", call


def _functions(body: Body) -> Iterator[tuple[str, Body]]:
    for index, tool in enumerate(objects(body.get("tools"))):
        if isinstance(tool.get("function"), dict):
            yield f"$.tools[{index}].function", tool["function"]


def _mend_arguments(body: Body, faulty: Callable[[Any], bool]) -> Paths:
    for at, call in _calls(body):
        if faulty(call["function"].get("arguments")):
            call["function"]["arguments"] = "{}"
            yield f"{at}.function.arguments"


def _is_object(arguments: Any) -> bool:
    try:
        return isinstance(json.loads(arguments), dict)
    except (ValueError, TypeError, RecursionError):
        return isinstance(arguments, dict)


def _set_role(body: Body, role: str, replaced: Callable[[int, Any], bool]) -> Paths:
    for index, (at, message) in enumerate(_messages(body)):
        if replaced(index, message.get("role")):
            message["role"] = role
            yield f"{at}.role"


@feature("empty-arguments", "a replayed call with empty arguments", 'Send `"{}"` for no arguments.')
def refuses_empty_arguments(body: Body) -> Paths:
    return _mend_arguments(body, lambda arguments: arguments is None or not str(arguments).strip())


@feature(
    "malformed-arguments",
    "arguments that are not a JSON object",
    "Repair or drop the call before replaying it.",
)
def refuses_malformed_arguments(body: Body) -> Paths:
    return _mend_arguments(body, lambda arguments: bool(arguments) and not _is_object(arguments))


@feature("object-arguments", "arguments sent as an object", "Send them as a JSON string.")
def refuses_object_arguments(body: Body) -> Paths:
    return _mend_arguments(body, lambda arguments: isinstance(arguments, dict))


@feature("argument-values", "a value in a call's arguments, such as NaN or 1e999", "Keep to plain JSON values.")
def refuses_argument_values(body: Body) -> Paths:
    return _mend_arguments(body, lambda arguments: arguments != "{}" and _is_object(arguments))


@feature(
    "incomplete-call",
    "a replayed call without a usable id, type or name",
    "Replay calls as they were returned.",
)
def refuses_incomplete_call(body: Body) -> Paths:
    for at, call in _calls(body):
        function = call["function"]
        if not (function.get("name") and isinstance(call.get("id"), str) and call.get("type") == "function"):
            call |= {"id": str(call.get("id") or "call00000"), "type": "function"}
            function["name"] = function.get("name") or "tool"
            yield at


@feature("missing-result-id", "a tool result without a `tool_call_id`", "Give each result its call's id.")
def refuses_missing_result_id(body: Body) -> Paths:
    for at, message in _messages(body):
        if message.get("role") == "tool" and not message.get("tool_call_id"):
            message["tool_call_id"] = "call00000"
            yield f"{at}.tool_call_id"


@feature("developer-role", "the `developer` role", "Send it as `system`.")
def refuses_developer_role(body: Body) -> Paths:
    return _set_role(body, "system", lambda _, role: role == "developer")


@feature(
    "unknown-role",
    "a role other than system, developer, user, assistant and tool",
    "Use system, user, assistant or tool.",
)
def refuses_unknown_role(body: Body) -> Paths:
    return _set_role(body, "user", lambda _, role: role not in ("system", "developer", "user", "assistant", "tool"))


@feature("late-system-message", "a system message that is not first", "Send one system message, first.")
def refuses_late_system_message(body: Body) -> Paths:
    return _set_role(body, "user", lambda index, role: index > 0 and role in ("system", "developer"))


@feature("missing-content", "a message with null, missing or empty content", "Give every message some text.")
def refuses_missing_content(body: Body) -> Paths:
    for at, message in _messages(body):
        if not message.get("content"):
            message["content"] = "text"
            yield f"{at}.content"


def _flatten(body: Body, faulty: Callable[[Any], bool]) -> Paths:
    for at, message in _messages(body):
        if faulty(content := message.get("content")):
            message["content"] = "".join(part["text"] for part in objects(content) if is_text(part)) or "text"
            yield f"{at}.content"


@feature("content-type", "content that is neither a string nor a list of text parts", "Send text.")
def refuses_content_type(body: Body) -> Paths:
    def is_not_text(content: Any) -> bool:
        if isinstance(content, list):
            return not all(map(is_text, content))
        return not isinstance(content, str | None)

    return _flatten(body, is_not_text)


@feature("content-parts", "content sent as a list of parts", "Send content as one string.")
def refuses_content_parts(body: Body) -> Paths:
    return _flatten(body, lambda content: isinstance(content, list))


@feature("message-fields", "a further field of a message, such as its reasoning or name", "Leave the field out.")
def refuses_message_fields(body: Body) -> Paths:
    for at, message in _messages(body):
        needed = ("role", "content", *(key for key in ("tool_calls", "tool_call_id") if message.get(key)))
        yield from drop(message, [key for key in message if key not in needed], at)


@feature(
    "trailing-assistant",
    "a conversation that ends with an assistant message",
    "End with a user or tool message.",
)
def refuses_trailing_assistant(body: Body) -> Paths:
    messages = list(_messages(body))
    if not messages:
        return
    at, last = messages[-1]
    if last.get("role") == "assistant":
        last.clear()
        last |= {"role": "user", "content": "text"}
        yield at


@feature("no-user-message", "a conversation with no user message", "Send one.")
def refuses_no_user_message(body: Body) -> Paths:
    if all(message.get("role") != "user" for _, message in _messages(body)):
        body["messages"] = [*objects(body.get("messages")), {"role": "user", "content": "text"}]
        yield "$.messages"


@feature("incomplete-tool", "a tool without a name, description or parameters", "Give every tool all three.")
def refuses_incomplete_tool(body: Body) -> Paths:
    for at, function in _functions(body):
        whole = {"name": "tool", "description": "text", "parameters": {"type": "object", "properties": {}}}
        for key, value in whole.items():
            if not isinstance(function.get(key), type(value)):
                function[key] = value
                yield f"{at}.{key}"


@feature("strict-value", "a tool's value of `strict`", _BOTH_TAKE)
def refuses_strict_value(body: Body) -> Paths:
    for at, function in _functions(body):
        yield from drop(function, ["strict"], at)


@feature("tool-schema", "a tool's parameter schema", "Mend or leave out the keyword that the form names.")
def refuses_tool_schema(body: Body) -> Paths:
    for at, function in _functions(body):
        if function.get("parameters"):
            function["parameters"] = {"type": "object", "properties": {}}
            yield f"{at}.parameters"


def _refuses_field(name: str) -> Feature:
    @feature(name.replace("_", "-"), f"this value of `{name}`", _BOTH_TAKE)
    def refuses_field(body: Body) -> Paths:
        return drop(body, [name], "$")

    return refuses_field


REFUSES_EACH_FIELD = tuple(_refuses_field(name) for name in _FIELDS.split())


@feature(
    "tool-shape",
    "`tools` that is empty, or is not a list of wrapped functions",
    'Send each tool as `{"type": "function", "function": {...}}`, and leave an empty list out.',
)
def refuses_tool_shape(body: Body) -> Paths:
    tools = body.get("tools")
    if tools is not None and not (tools and isinstance(tools, list) and len(list(_functions(body))) == len(tools)):
        yield from drop(body, ["tools", "tool_choice"], "$")


@feature("other-field", "a further field of the request", _BOTH_TAKE)
def refuses_other_field(body: Body) -> Paths:
    named = ("model", "messages", "tools", "max_tokens", "max_completion_tokens", *_FIELDS.split())
    return drop(body, [key for key in body if key not in named], "$")


@feature("tools", "a request with tools", "Turn tool calling on for that route.")
def refuses_tools(body: Body) -> Paths:
    if body.get("tools"):
        yield from drop(body, ["tools", "tool_choice"], "$")
