"""Causes in replayed tool calls and their results."""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from route_parity.checks.prompt.causes.registry import (
    IN_THE_ROUTE,
    INT64,
    Paths,
    Touch,
    Touches,
    as_floats,
    cause,
    drop,
    drop_named,
    reorder,
    sort_keys,
)
from route_parity.checks.prompt.values import MISSING, kind_of_arguments
from route_parity.core.template_input import Item, TemplateInput, path, sent
from route_parity.core.wire import Body


def _arguments(template_input: TemplateInput) -> Iterator[tuple[str, Body, Any]]:
    """The path of each call's arguments, the function that holds them, and what the request had there."""
    for call in template_input.calls():
        yield f"{path(call)}.function.arguments", call["function"], sent(call)["function"].get("arguments")


def _replace(at: str, function: Body, arguments: Any) -> Paths:
    if repr(function.get("arguments", MISSING)) != repr(arguments):
        function["arguments"] = arguments
        yield at


@cause(
    "big-integer-as-float",
    "A large integer in a call's arguments becomes a float, and loses digits.",
    "Send such numbers as strings.",
    {"beyond 64 bits": INT64, "beyond 53 bits": range(-(2**53), 2**53 + 1)},
)
def big_integer_as_float(template_input: TemplateInput, exact: range) -> Paths:
    for at, function, text in _arguments(template_input):
        if isinstance(text, str) and not isinstance(function["arguments"], str):
            yield from _replace(at, function, as_floats(text, exact))


@cause(
    "whole-float-as-integer",
    "`2.0` in a call's arguments becomes `2`.",
    "Write whole numbers without a point.",
)
def whole_float_as_integer(template_input: TemplateInput) -> Paths:
    def parse(digits: str) -> int | float:
        number = float(digits)
        return int(number) if number.is_integer() else number

    for at, function, _text in _arguments(template_input):
        if isinstance(function.get("arguments"), dict):
            yield from _replace(at, function, json.loads(json.dumps(function["arguments"]), parse_float=parse))


@cause(
    "argument-keys-sorted",
    "The keys of a call's arguments are sorted.",
    "Have the route keep objects in order.",
)
def argument_keys_sorted(template_input: TemplateInput) -> Paths:
    for at, function, _text in _arguments(template_input):
        yield from sort_keys(function.get("arguments"), at)


@cause(
    "arguments-default-added",
    "A call's missing arguments become null, or any that are not a JSON object become `{}`.",
    'Send `"{}"` for no arguments.',
    {"null": None, "an empty object": {}},
)
def arguments_default_added(template_input: TemplateInput, default: Any) -> Touches:
    for at, function, _text in _arguments(template_input):
        if "arguments" not in function or (default is not None and not isinstance(function["arguments"], dict)):
            form = f"{kind_of_arguments(function.get('arguments', MISSING))} becomes {json.dumps(default)}"
            yield from (Touch(each, form) for each in _replace(at, function, default))


@cause(
    "arguments-not-parsed",
    "A call's arguments reach the template as the string that was sent.",
    "Have the route parse them: most templates expect an object.",
)
def arguments_not_parsed(template_input: TemplateInput) -> Paths:
    for at, function, text in _arguments(template_input):
        if isinstance(text, str):
            yield from _replace(at, function, text)


@cause(
    "arguments-respelled",
    "A call's arguments are parsed, then reach the template as a newly written string.",
    IN_THE_ROUTE,
    {
        "without spaces": {"separators": (",", ":"), "ensure_ascii": False},
        "with spaces": {"ensure_ascii": False},
        "with spaces, in ASCII": {},
    },
)
def arguments_respelled(template_input: TemplateInput, style: dict[str, Any]) -> Paths:
    for at, function, _text in _arguments(template_input):
        if isinstance(function.get("arguments"), dict):
            yield from _replace(at, function, json.dumps(function["arguments"], **style))


@cause(
    "call-keys-rebuilt",
    "A replayed call loses unknown keys, gains a missing `id` or `type`, and gets `name` before `arguments`.",
    "Send calls as `id`, `type`, `function`, and functions as `name`, `arguments`.",
)
def call_keys_rebuilt(template_input: TemplateInput) -> Touches:
    for call in template_input.calls():
        function = call["function"]
        yield from drop_named(call, [key for key in call if key not in ("id", "index", "type", "function")], path(call))
        yield from drop_named(
            function, [key for key in function if key not in ("name", "arguments")], f"{path(call)}.function"
        )
        for key, default in (("id", None), ("type", "function")):
            if key not in call:
                call[key] = default
                yield Touch(f"{path(call)}.{key}", f"{key} added")
        if reorder(function, ["name"]):
            yield Touch(f"{path(call)}.function", "name put first")


@cause("call-ids-renamed", "Call ids become `functions.NAME:INDEX`.", "Send ids in that form.")
def call_ids_renamed(template_input: TemplateInput) -> Paths:
    renamed = {}
    for index, call in enumerate(template_input.calls()):
        renamed[str(call.get("id"))] = f"functions.{call['function'].get('name')}:{index}"
        call["id"] = renamed[str(call.get("id"))]
        yield f"{path(call)}.id"
    for message in template_input.messages:
        if str(message.get("tool_call_id")) in renamed:
            message["tool_call_id"] = renamed[str(message.get("tool_call_id"))]


@cause("result-ids-dropped", "A tool result loses its `tool_call_id`, so it is tied to no call.", IN_THE_ROUTE)
def result_ids_dropped(template_input: TemplateInput) -> Paths:
    for message in template_input.messages:
        yield from drop(message, ["tool_call_id"], path(message))


@cause("results-reordered", "Tool results are put in the order of their calls.", "Send them in that order.")
def results_reordered(template_input: TemplateInput) -> Paths:
    position = {str(call.get("id")): index for index, call in enumerate(template_input.calls())}
    ordered: list[Item] = []
    for are_results, run in groupby(template_input.messages, lambda message: message.get("role") == "tool"):
        if are_results:
            ordered += sorted(run, key=lambda each: position.get(str(each.get("tool_call_id")), 0))
        else:
            ordered += run
    yield from (path(old) for old, new in zip(template_input.messages, ordered, strict=True) if old is not new)
    template_input.messages = ordered
