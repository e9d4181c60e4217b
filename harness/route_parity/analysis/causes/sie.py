"""Causes in servers that have settings of their own for each model, or write a response format out."""

import json
from typing import Any

from route_parity.analysis.causes.registry import Paths, Touch, Touches, cause
from route_parity.core.draft import Draft, Item, objects
from route_parity.core.refs import inline_refs
from route_parity.core.wire import Body

_SCHEMA = "$.response_format.json_schema.schema"


def _named_schema(draft: Draft) -> Body | None:
    match draft.body.get("response_format"):
        case {"type": "json_schema", "json_schema": {"schema": dict()} as named}:
            return dict(named)
    return None


@cause(
    "thinking-switch-overridden",
    "The server's own `enable_thinking` wins over the request's.",
    "Choose thinking by the model's profile, not by the request.",
    {"by a default that the server shows": True, "by a setting that it does not show": False},
)
def thinking_switch_overridden(draft: Draft, shown: bool) -> Touches:
    asked = (draft.body.get("chat_template_kwargs") or {}).get("enable_thinking")
    default = draft.default_variables.get("enable_thinking")
    if isinstance(asked, bool) and default != asked and shown == (default is not None):
        draft.variables["enable_thinking"] = not asked
        yield Touch("$.chat_template_kwargs.enable_thinking", "off" if asked else "on")


@cause(
    "format-switches-thinking-off",
    "A `response_format` turns `enable_thinking` from on to off.",
    "State the format in a message instead. On SIE, give the thinking profile a `grammar_profile` that thinks.",
)
def format_switches_thinking_off(draft: Draft) -> Paths:
    if draft.body.get("response_format") and draft.variables.get("enable_thinking"):
        draft.variables["enable_thinking"] = False
        yield "$.response_format"


@cause(
    "format-refs-inlined",
    "The `$ref`s of a response format are inlined before the model is shown it.",
    "Send the schema without `$ref` and `$defs`.",
)
def format_refs_inlined(draft: Draft) -> Paths:
    if (named := _named_schema(draft)) and (inlined := inline_refs(named["schema"])) != named["schema"]:
        response_format = {"type": "json_schema", "json_schema": named | {"schema": inlined}}
        draft.body = draft.body | {"response_format": response_format}
        yield _SCHEMA


@cause(
    "format-written-into-system",
    "A response format's schema is appended to the system message, or becomes one.",
    "State the format in a message, and on SIE send `schema_in_prompt: false`.",
)
def format_written_into_system(draft: Draft) -> Paths:
    if not (named := _named_schema(draft)) or not draft.messages:
        return
    name = " ".join(str(named.get("name") or "response").split())
    schema = json.dumps(named["schema"], ensure_ascii=False, separators=(",", ":"))
    section = f"# Response Formats\n\n## {name}\n\n{schema}"
    if draft.messages[0].get("role") not in ("system", "developer"):
        draft.messages.insert(0, Item({"role": "system", "content": ""}, _SCHEMA))
    content: Any = draft.messages[0]["content"]
    if isinstance(content, list):
        content = [*objects(content), {"type": "text", "text": f"\n\n{section}"}]
    else:
        content = "\n\n".join(filter(None, [content.rstrip(), section]))
    draft.messages[0]["content"] = content
    yield _SCHEMA
