"""Causes in servers that have settings of their own for each model, or write a response format out."""

import json
from typing import Any

from route_parity.checks.prompt.causes.registry import Paths, Touch, Touches, cause
from route_parity.core.refs import inline_refs
from route_parity.core.template_input import Item, TemplateInput, objects
from route_parity.core.wire import Body

_SCHEMA = "$.response_format.json_schema.schema"


def _named_schema(template_input: TemplateInput) -> Body | None:
    match template_input.body.get("response_format"):
        case {"type": "json_schema", "json_schema": {"schema": dict()} as named}:
            return dict(named)
    return None


@cause(
    "thinking-switch-overridden",
    "The server's own `enable_thinking` wins over the request's.",
    "Choose thinking by the model's profile, not by the request.",
    {"by a default that the server shows": True, "by a setting that it does not show": False},
)
def thinking_switch_overridden(template_input: TemplateInput, shown: bool) -> Touches:
    asked = (template_input.body.get("chat_template_kwargs") or {}).get("enable_thinking")
    default = template_input.default_variables.get("enable_thinking")
    if isinstance(asked, bool) and default != asked and shown == (default is not None):
        template_input.variables["enable_thinking"] = not asked
        yield Touch("$.chat_template_kwargs.enable_thinking", "off" if asked else "on")


@cause(
    "format-switches-thinking-off",
    "A `response_format` turns `enable_thinking` from on to off.",
    "State the format in a message instead. On SIE, give the thinking profile a `grammar_profile` that thinks.",
)
def format_switches_thinking_off(template_input: TemplateInput) -> Paths:
    if template_input.body.get("response_format") and template_input.variables.get("enable_thinking"):
        template_input.variables["enable_thinking"] = False
        yield "$.response_format"


@cause(
    "format-refs-inlined",
    "The `$ref`s of a response format are inlined before the model is shown it.",
    "Send the schema without `$ref` and `$defs`.",
)
def format_refs_inlined(template_input: TemplateInput) -> Paths:
    named = _named_schema(template_input)
    if not named:
        return
    inlined = inline_refs(named["schema"])
    if inlined != named["schema"]:
        response_format = {"type": "json_schema", "json_schema": named | {"schema": inlined}}
        template_input.body = template_input.body | {"response_format": response_format}
        yield _SCHEMA


@cause(
    "format-written-into-system",
    "A response format's schema is appended to the system message, or becomes one.",
    "State the format in a message, and on SIE send `schema_in_prompt: false`.",
)
def format_written_into_system(template_input: TemplateInput) -> Paths:
    named = _named_schema(template_input)
    if not named or not template_input.messages:
        return
    name = " ".join(str(named.get("name") or "response").split())
    schema = json.dumps(named["schema"], ensure_ascii=False, separators=(",", ":"))
    section = f"# Response Formats\n\n## {name}\n\n{schema}"
    if template_input.messages[0].get("role") not in ("system", "developer"):
        template_input.messages.insert(0, Item({"role": "system", "content": ""}, _SCHEMA))
    content: Any = template_input.messages[0]["content"]
    if isinstance(content, list):
        content = [*objects(content), {"type": "text", "text": f"\n\n{section}"}]
    else:
        content = "\n\n".join(filter(None, [content.rstrip(), section]))
    template_input.messages[0]["content"] = content
    yield _SCHEMA
