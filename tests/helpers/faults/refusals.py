"""Routes that refuse one feature of a request."""

import json

from faults.bodies import (
    ANSWER,
    FOLLOW_UP,
    QUESTION,
    RESULT,
    SYSTEM,
    answered,
    chat,
    exchange,
    parts,
    said,
    tool,
    tool_call,
    tool_with,
)
from faults.play import Play
from proxy import Answer
from support import TOOL, ask

REFUSED = "; refused with HTTP 400: Not served here."


def refusing(condition, status=400):
    return lambda call: Answer({"error": {"message": "Not served here."}}, status) if condition(call.body) else None


def _refuses(cause, form, request, condition):
    return Play({cause: [form + REFUSED]}, request, refusing(condition))


def _holds(text):
    return lambda body: text in json.dumps(body)


def _any_message(condition):
    return lambda body: any(map(condition, body["messages"]))


def _any_call(condition):
    return _any_message(lambda message: any(map(condition, message.get("tool_calls", []))))


def _any_function(condition):
    return lambda body: any(condition(each["function"]) for each in body.get("tools", []))


def _arguments(cause, kind, arguments):
    has_them = _any_call(lambda call: call["function"]["arguments"] == arguments)
    return _refuses(cause, f"arguments is {kind}", exchange(tool_call(arguments)), has_them)


def _field(cause, name, value, kind, **others):
    return _refuses(cause, f"{name} is {kind}", ask(**{name: value}, **others), lambda body: body.get(name) == value)


CALLS = [
    _arguments("refuses-empty-arguments", '""', ""),
    _arguments("refuses-malformed-arguments", "text that is not JSON", '{"port": "Ob'),
    _arguments("refuses-malformed-arguments", "JSON that is not an object", '["Oban"]'),
    _refuses(
        "refuses-object-arguments",
        "arguments is an object",
        exchange(tool_call({"port": "Oban"})),
        _any_call(lambda call: isinstance(call["function"]["arguments"], dict)),
    ),
    _arguments("refuses-argument-values", "JSON with NaN or infinity", '{"day": 1e999}'),
    _refuses(
        "refuses-incomplete-call",
        "type is missing",
        exchange({"id": "call_1", "function": tool_call()["function"]}),
        _any_call(lambda call: "type" not in call),
    ),
    _refuses(
        "refuses-missing-result-id",
        'tool_call_id is missing where role is "tool"',
        exchange(result=said("tool", RESULT["content"])),
        _any_message(lambda message: message["role"] == "tool" and "tool_call_id" not in message),
    ),
]

MESSAGES = [
    _refuses(
        "refuses-developer-role", 'role is "developer"', chat(said("developer", "Be brief."), QUESTION), _holds("devel")
    ),
    _refuses(
        "refuses-unknown-role",
        "role is other text",
        chat(said("skipper", "Aye."), QUESTION),
        _any_message(lambda message: message["role"] not in ("user", "system")),
    ),
    _refuses(
        "refuses-late-system-message",
        'role is "system"',
        chat(SYSTEM, QUESTION, ANSWER, said("system", "Fog."), FOLLOW_UP),
        lambda body: any(message["role"] == "system" for message in body["messages"][1:]),
    ),
    _refuses(
        "refuses-missing-content",
        'content is null where role is "assistant" and there are calls',
        exchange(),
        _any_message(lambda message: message["content"] is None),
    ),
    _refuses(
        "refuses-content-type",
        'content is [an object with type other text] where role is "user"',
        ask([{"type": "chart", "sheet": 4}]),
        _any_message(lambda message: isinstance(message["content"], list)),
    ),
    _refuses(
        "refuses-content-parts",
        'content is [an object with type "text"] where role is "user"',
        ask(parts("High", "tide?")),
        _any_message(lambda message: isinstance(message["content"], list)),
    ),
    _refuses(
        "refuses-message-fields",
        'reasoning_content is other text where role is "assistant"',
        answered(name="pilot", reasoning_content="Look it up."),
        _holds("reasoning_content"),
    ),
    _refuses(
        "refuses-message-fields",
        'the key #7b3ae8 is true where role is "assistant"',
        answered(**{"told Morag": True}),
        _holds("Morag"),
    ),
    _refuses(
        "refuses-trailing-assistant",
        'role is "assistant"',
        chat(QUESTION, ANSWER),
        lambda body: body["messages"][-1]["role"] == "assistant",
    ),
    _refuses(
        "refuses-no-user-message",
        "messages is [an object]",
        chat(SYSTEM),
        lambda body: all(message["role"] != "user" for message in body["messages"]),
    ),
]

TOOLS = [
    _refuses(
        "refuses-incomplete-tool",
        "description is missing",
        ask(tools=[{"type": "function", "function": {"name": "tide"}}]),
        _any_function(lambda function: "description" not in function),
    ),
    _refuses("refuses-strict-value", "strict is true", ask(tools=[tool(strict=True)]), _holds("strict")),
    _refuses("refuses-tool-schema", "minimum is 1", ask(tools=[TOOL]), _holds("minimum")),
    _refuses(
        "refuses-tool-schema",
        'the key #171186 is an object with type "string"',
        ask(tools=[tool_with(**{"home port": {"type": "string"}})]),
        _holds("home port"),
    ),
    _refuses(
        "refuses-tool-shape",
        "tools is [an object with type other text]",
        ask(tools=[{"type": "web_search"}]),
        lambda body: any("function" not in each for each in body.get("tools", [])),
    ),
    _refuses("refuses-tool-shape", "tools is []", ask(tools=[]), lambda body: body.get("tools") == []),
    _refuses("refuses-tools", 'tools is [an object with type "function"]', ask(tools=[TOOL]), _holds("tools")),
]

FIELDS = [
    _field("refuses-tool-choice", "tool_choice", "required", '"required"', tools=[TOOL]),
    _field("refuses-parallel-tool-calls", "parallel_tool_calls", False, "false", tools=[TOOL]),
    _refuses(
        "refuses-response-format",
        'response_format is an object with type "json_object"',
        ask(response_format={"type": "json_object"}),
        _holds("response_format"),
    ),
    _field("refuses-reasoning-effort", "reasoning_effort", "high", '"high"'),
    _refuses("refuses-reasoning", "reasoning is an object", ask(reasoning={"effort": "high"}), _holds("reasoning")),
    _refuses(
        "refuses-thinking",
        'thinking is an object with type "enabled"',
        ask(thinking={"type": "enabled"}),
        _holds("thinking"),
    ),
    _refuses(
        "refuses-chat-template-kwargs",
        "enable_thinking is false",
        ask(chat_template_kwargs={"enable_thinking": False, "station": 7}),
        _holds("enable_thinking"),
    ),
    _refuses(
        "refuses-continue-final-message",
        "continue_final_message is true",
        chat(QUESTION, ANSWER, continue_final_message=True),
        _holds("continue_final_message"),
    ),
    _refuses("refuses-stop", "stop is [other text]", ask(stop=["Over."]), lambda body: "stop" in body),
    _refuses(
        "refuses-stream-options",
        "stream_options is an object",
        ask(stream_options={"include_usage": True}),
        _holds("stream_options"),
    ),
    _field("refuses-stream", "stream", True, "true"),
    _field("refuses-logprobs", "logprobs", True, "true"),
    _refuses(
        "refuses-top-logprobs", "top_logprobs is an integer", ask(top_logprobs=5, logprobs=True), _holds("top_logprobs")
    ),
    _field("refuses-n", "n", 2, "2"),
    _refuses(
        "refuses-other-field",
        "service_tier is other text",
        ask(service_tier="flex", temperature=0.5),
        _holds("service_tier"),
    ),
]

ENGINES_OWN = [
    Play(
        {
            "refuses-empty-arguments": [
                'arguments is ""; refused with HTTP 400: Assistant tool call function.arguments must be valid JSON.'
            ]
        },
        exchange(tool_call("")),
    ),
]

LARGEST_BODY = 1000
LONG_TOOL = tool(description="Give the tide. " * 100)


def too_large(status):
    return refusing(lambda body: len(json.dumps(body)) > LARGEST_BODY, status)


def _size(request, status):
    size = len(json.dumps(request))
    form = f"{size} bytes or more; refused with HTTP {status}: Not served here."
    return Play({"refuses-size": [form]}, request, too_large(status))


# In the first three, taking the tools out would be enough to have the request served.
SIZES = [
    _size(ask(tools=[LONG_TOOL]), 413),
    _size(ask(tools=[LONG_TOOL]), 400),
    _size(ask(parts("High tide?"), tools=[LONG_TOOL]), 400),
    _size(ask("High tide? " * 100, tools=[TOOL]), 400),
]

PLAYS = [*CALLS, *MESSAGES, *TOOLS, *FIELDS, *ENGINES_OWN, *SIZES]
