"""Causes in the tool list."""

import json
import re
from collections.abc import Iterator
from typing import Any

from route_parity.checks.prompt.causes.registry import (
    AS_SENT,
    IN_THE_ROUTE,
    INT64,
    Paths,
    Touch,
    Touches,
    as_floats,
    cause,
    drop,
    drop_named,
    key_form,
    mappings,
    reorder,
    sort_keys,
)
from route_parity.checks.prompt.values import hashed_key, kind_of
from route_parity.core.forms import ONLY_FORM
from route_parity.core.template_input import Item, TemplateInput, chosen_tool, items, path
from route_parity.core.vocabulary import API_WORDS
from route_parity.core.wire import Body

_FUNCTION_KEYS = ("description", "name", "parameters", "strict", "defer_loading")
_FUNCTION_ORDERS = (
    _FUNCTION_KEYS,
    ("name", "description", "parameters", "strict"),
    ("name", "parameters", "strict", "type", "defer_loading", "description"),
)
_TOOL_KEYS = ("type", "function", "defer_loading")
_PLACES = {"beside the function": "beside", "inside the function": "inside"}
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_SUBSCHEMAS = (
    "items prefixItems contains unevaluatedItems additionalProperties unevaluatedProperties propertyNames "
    "allOf anyOf oneOf not if then else"
)
_TYPE_SPELLINGS = {
    "null": "null",
    "boolean": "bool(ean)?",
    "integer": r"(big|small|tiny)int|integer|(u?int|long|short|unsigned)([\d\[< ].*)?",
    "number": r"number|numeric|double|decimal|real|(num|float)([\d\[< ].*)?",
    "array": r"arr(ay)?|tuple|set|list([\d\[< ].*)?",
    "object": r"object|map|dict([\d\[< ].*)?",
    "string": "str(ing)?|text|(var)?char|enum|uuid|date(time)?|time(stamp)?|(var)?binary|blob|byte[as]",
}


def _schemas(schema: Any, at: str) -> Iterator[tuple[str, Body]]:
    """A schema and those inside it. A property that is named `type` or `title` is not a keyword."""
    if isinstance(schema, list):
        for index, each in enumerate(schema):
            yield from _schemas(each, f"{at}[{index}]")
    elif isinstance(schema, dict):
        yield at, schema
        for key, value in schema.items():
            if key in _SCHEMA_MAPS and isinstance(value, dict):
                for name, each in value.items():
                    yield from _schemas(each, f"{at}.{key}.{name}")
            elif isinstance(value, dict | list) and key in _SUBSCHEMAS.split():
                yield from _schemas(value, f"{at}.{key}")


def _tool_schemas(template_input: TemplateInput) -> Iterator[tuple[str, Body]]:
    for at, function in template_input.functions():
        yield from _schemas(function.get("parameters"), f"{at}.parameters")


@cause(
    "tools-shown-despite-none",
    'The tools are rendered although `tool_choice` is "none".',
    "Leave the tools out of such a request.",
)
def tools_shown_despite_none(template_input: TemplateInput) -> Paths:
    if template_input.tools is None and template_input.body.get("tools"):
        template_input.tools = items(template_input.body["tools"], "$.tools")
        yield "$.tool_choice"


@cause("tools-dropped", "The tools do not reach the template.", IN_THE_ROUTE)
def tools_dropped(template_input: TemplateInput) -> Touches:
    if template_input.tools:
        template_input.tools = None
        controls = ("tool_choice", "response_format", "stream")
        present = [
            f"{name} is {kind_of(template_input.body[name])}" for name in controls if name in template_input.body
        ]
        yield Touch("$.tools", ", ".join(present) or "in a plain request")


@cause("empty-tools-dropped", "`tools: []` reaches the template as no tools at all.", "Leave an empty list out.")
def empty_tools_dropped(template_input: TemplateInput) -> Paths:
    if template_input.tools == []:
        template_input.tools = None
        yield "$.tools"


@cause("tool-list-narrowed", "With a named `tool_choice`, the other tools are left out.", AS_SENT)
def tool_list_narrowed(template_input: TemplateInput) -> Touches:
    if template_input.tools and (name := chosen_tool(template_input.body)):
        kept = [tool for tool in template_input.tools if (tool.get("function") or {}).get("name") == name]
        if len(kept) < len(template_input.tools):
            template_input.tools = kept or None
            yield Touch("$.tool_choice", ONLY_FORM if kept else "no tool has that name")


def _by_name(tools: list[Item]) -> list[Item]:
    return sorted(tools, key=lambda tool: str((tool.get("function") or {}).get("name")))


def _set_order(template_input: TemplateInput, tools: list[Item]) -> Paths:
    if template_input.tools and tools != template_input.tools:
        template_input.tools = tools
        yield "$.tools"


@cause(
    "tools-reordered",
    "The tools are in reverse order, which in this request is also their order by name.",
    "Send three tools in no order, to see whether the route sorts or reverses them.",
)
def tools_reordered(template_input: TemplateInput) -> Paths:
    if template_input.tools and _by_name(template_input.tools) == template_input.tools[::-1]:
        yield from _set_order(template_input, template_input.tools[::-1])


@cause("tools-sorted", "The tools are sorted by name.", "Send them sorted.")
def tools_sorted(template_input: TemplateInput) -> Paths:
    return _set_order(template_input, _by_name(template_input.tools or []))


@cause("tools-reversed", "The tools are in reverse order.", IN_THE_ROUTE)
def tools_reversed(template_input: TemplateInput) -> Paths:
    return _set_order(template_input, (template_input.tools or [])[::-1])


@cause(
    "unknown-tool-keys-dropped",
    "Keys that the route's tool model does not know are lost.",
    AS_SENT,
    {"knows defer_loading": (), "does not know defer_loading": ("defer_loading",)},
)
def unknown_tool_keys_dropped(template_input: TemplateInput, also: tuple[str, ...]) -> Touches:
    for tool in template_input.tools or ():
        yield from drop_named(tool, [key for key in tool if key not in _TOOL_KEYS or key in also], path(tool))
    for at, function in template_input.functions():
        yield from drop_named(function, [key for key in function if key not in _FUNCTION_KEYS or key in also], at)


@cause(
    "null-tool-keys-dropped",
    "A tool's keys that are null are left out.",
    "Leave them out of the request too.",
    {"flags": ("strict", "defer_loading"), "defer_loading": ("defer_loading",), "all": _FUNCTION_KEYS},
    narrow=True,
)
def null_tool_keys_dropped(template_input: TemplateInput, keys: tuple[str, ...]) -> Touches:
    for at, mapping in [*((path(tool), tool) for tool in template_input.tools or ()), *template_input.functions()]:
        yield from drop_named(mapping, [key for key in keys if mapping.get(key) is None], at)


@cause("strict-dropped", "A tool's `strict` is left out.", IN_THE_ROUTE)
def strict_dropped(template_input: TemplateInput) -> Touches:
    for at, function in template_input.functions():
        if function.get("strict") is not None:
            yield Touch(f"{at}.strict", f"strict is {kind_of(function.pop('strict'))}")


@cause(
    "strict-property-dropped",
    "A parameter that happens to be named `strict` is removed, as if it were the flag.",
    "Rename the parameter.",
)
def strict_property_dropped(template_input: TemplateInput) -> Paths:
    for at, schema in _tool_schemas(template_input):
        if isinstance(schema.get("properties"), dict):
            yield from drop(schema["properties"], ["strict"], f"{at}.properties")


def _default(template_input: TemplateInput, key: str, value: Any) -> Paths:
    for at, function in template_input.functions():
        if key not in function or (function[key] is None and value is not None):
            function[key] = value
            yield f"{at}.{key}"


@cause(
    "description-default-added",
    "A tool without a description gains a null or empty one.",
    AS_SENT,
    {"null": None, "empty text": ""},
    narrow=True,
)
def description_default_added(template_input: TemplateInput, value: Any) -> Paths:
    return _default(template_input, "description", value)


@cause(
    "parameters-default-added",
    "A tool without parameters gains null or empty ones.",
    AS_SENT,
    {"null": None, "an empty object": {}, "an empty schema": {"type": "object", "properties": {}}},
    narrow=True,
)
def parameters_default_added(template_input: TemplateInput, value: Any) -> Paths:
    return _default(template_input, "parameters", None if value is None else dict(value))


@cause(
    "strict-default-added",
    "A tool without `strict` gains a default for it.",
    AS_SENT,
    {"false": False, "null": None},
    narrow=True,
)
def strict_default_added(template_input: TemplateInput, value: Any) -> Paths:
    return _default(template_input, "strict", value)


@cause("defer-loading-copied", "A tool's `defer_loading` is repeated inside its function.", AS_SENT)
def defer_loading_copied(template_input: TemplateInput) -> Paths:
    for tool in template_input.tools or ():
        function = tool.get("function")
        if tool.get("defer_loading") is not None and function and function.get("defer_loading") is None:
            function["defer_loading"] = tool["defer_loading"]
            yield f"{path(tool)}.function.defer_loading"


@cause("tool-type-added", 'A tool gains `"type": "function"`.', AS_SENT, _PLACES, narrow=True)
def tool_type_added(template_input: TemplateInput, where: str) -> Paths:
    if where == "inside":
        yield from _default(template_input, "type", "function")
        return
    for tool in template_input.tools or ():
        if "type" not in tool:
            tool["type"] = "function"
            reorder(tool, ["type"])
            yield f"{path(tool)}.type"


@cause("defer-loading-added", 'A tool gains `"defer_loading": null`.', AS_SENT, _PLACES, narrow=True)
def defer_loading_added(template_input: TemplateInput, where: str) -> Paths:
    if where == "inside":
        yield from _default(template_input, "defer_loading", None)
        return
    for tool in template_input.tools or ():
        if "defer_loading" not in tool:
            tool["defer_loading"] = None
            yield f"{path(tool)}.defer_loading"


@cause(
    "function-keys-reordered",
    "A function's keys are rendered in the route's order, not the request's.",
    AS_SENT,
    {", ".join(order): order for order in _FUNCTION_ORDERS},
    narrow=True,
)
def function_keys_reordered(template_input: TemplateInput, order: tuple[str, ...]) -> Paths:
    return (at for at, function in template_input.functions() if reorder(function, order))


@cause("tool-keys-reordered", "A tool's keys are put in the order `type`, `function`, `defer_loading`.", AS_SENT)
def tool_keys_reordered(template_input: TemplateInput) -> Paths:
    return (path(tool) for tool in template_input.tools or () if reorder(tool, _TOOL_KEYS))


def _standard_type(name: Any) -> Any:
    spelling = str(name).partition("(")[0].strip().lower()
    return next((kind for kind, names in _TYPE_SPELLINGS.items() if re.fullmatch(names, spelling)), name)


@cause(
    "schema-types-renamed",
    "Type names such as `str` and `int32` become JSON Schema's.",
    "Use JSON Schema's names.",
)
def schema_types_renamed(template_input: TemplateInput) -> Paths:
    for at, schema in _tool_schemas(template_input):
        kind = schema.get("type")
        if isinstance(kind, str) and kind not in _TYPE_SPELLINGS:
            schema["type"] = _standard_type(kind)
        elif isinstance(kind, list) and all(isinstance(each, str) for each in kind):
            schema["type"] = list(dict.fromkeys(map(_standard_type, kind)))
        if schema.get("type") != kind:
            yield f"{at}.type"


@cause(
    "schema-integer-as-float",
    "An integer beyond 64 bits in a tool's schema becomes a float, and loses digits.",
    "Keep bounds and defaults within 64 bits.",
)
def schema_integer_as_float(template_input: TemplateInput) -> Paths:
    for at, function in template_input.functions():
        written = json.dumps(function.get("parameters"))
        if not re.search(r"\d{19}", written):
            continue
        rounded = as_floats(written, INT64)
        if json.dumps(rounded) != written:
            function["parameters"] = rounded
            yield f"{at}.parameters"


@cause(
    "schema-keywords-dropped",
    "JSON Schema keywords that the route does not model are lost.",
    "Repeat the constraint in the property's description.",
    {
        "all but the plainest": ("type properties required", "type description enum"),
        "all but structure": (
            "type properties required items $defs",
            "type description enum items anyOf properties required",
        ),
        **{keyword: keyword for keyword in ("additionalProperties", "$schema", "title", "default", "format")},
    },
)
def schema_keywords_dropped(template_input: TemplateInput, form: str | tuple[str, str]) -> Touches:
    for at, schema in _tool_schemas(template_input):
        is_root = at.endswith("function.parameters")
        if isinstance(form, str):
            lost = [form]
        else:
            kept_at_root, kept_inside = form
            kept = (kept_at_root if is_root else kept_inside).split()
            lost = [key for key in schema if key not in kept]
        for touch in drop_named(schema, lost, at):
            yield touch._replace(form=f"{touch.form}, at the root") if is_root else touch


@cause(
    "schema-nulls-dropped",
    "Null values inside a tool's schema are left out.",
    "Leave them out of the request too.",
)
def schema_nulls_dropped(template_input: TemplateInput) -> Touches:
    for at, function in template_input.functions():
        for where, mapping in mappings(function.get("parameters"), f"{at}.parameters"):
            for key in [key for key, value in mapping.items() if value is None]:
                del mapping[key]
                # Inside a default or an example, the keys are the user's.
                yield Touch(f"{where}.{key}", key_form(key) if key in API_WORDS else hashed_key(key))


@cause(
    "tool-keys-sorted",
    "The keys of a tool's objects are sorted.",
    "Send them sorted, or have the route keep objects in order.",
    {"in schemas": "schemas", "everywhere": "everything"},
)
def tool_keys_sorted(template_input: TemplateInput, reach: str) -> Paths:
    if reach == "everything":
        yield from sort_keys(template_input.tools, "$.tools")
    for at, function in template_input.functions():
        yield from sort_keys(function.get("parameters"), f"{at}.parameters")


@cause(
    "tool-wrapper-removed",
    "The template gets each tool's function without the object around it.",
    "SGLang does this when the template raises on the wrapped tools: look for what it raised.",
)
def tool_wrapper_removed(template_input: TemplateInput) -> Paths:
    if bare := [Item(function, at) for at, function in template_input.functions()]:
        template_input.tools = bare
        yield "$.tools"
