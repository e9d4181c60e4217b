"""Causes in servers that have settings of their own for each model, or write a response format out."""

import json
from typing import Any

from route_parity.analysis.causes.refusals import feature
from route_parity.analysis.causes.registry import Paths, cause
from route_parity.core.draft import Draft, Item, objects
from route_parity.core.wire import Body

_SCHEMA = "$.response_format.json_schema.schema"
_DEFINITIONS = ("$defs", "definitions")
_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas")
_PLAIN_DATA = ("const", "default", "enum", "examples")
_MOST_NODES = 20_000


def inline_refs(root: Body) -> Any:
    """Each `$ref` becomes its target, in an `allOf` with any keywords beside it. Definitions go. Raises ValueError."""
    nodes = 0

    def target(reference: Any) -> Any:
        if not (reference == "#" or str(reference).startswith("#/")):
            raise ValueError(f"the $ref {reference!r} is not a pointer into the schema")
        found: Any = root
        try:
            for step in reference.split("/")[1:]:
                found = found[int(step) if isinstance(found, list) else step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"the $ref {reference!r} points to nothing") from None
        return found

    def keyword(name: str, value: Any, inside: tuple[str, ...]) -> Any:
        if name in _NAMED_SCHEMAS and isinstance(value, dict):
            return {key: schema(each, inside) for key, each in value.items()}
        return value if name in _PLAIN_DATA else schema(value, inside)

    def schema(value: Any, inside: tuple[str, ...]) -> Any:
        nonlocal nodes
        if (nodes := nodes + 1) > _MOST_NODES or len(inside) > 50:
            raise ValueError("the schema is too large once its $refs are inlined")
        if isinstance(value, list):
            return [schema(each, inside) for each in value]
        if not isinstance(value, dict):
            return value
        own = {key: keyword(key, value[key], inside) for key in value if key not in ("$ref", *_DEFINITIONS)}
        if "$ref" not in value:
            return own
        if value["$ref"] in inside:
            raise ValueError(f"the $ref {value['$ref']!r} is recursive")
        inlined = schema(target(value["$ref"]), (*inside, value["$ref"]))
        return {"allOf": [inlined, own]} if own else inlined

    try:
        return schema(root, ())
    except RecursionError:
        raise ValueError("the schema is too deep once its $refs are inlined") from None


def _named_schema(draft: Draft) -> Body | None:
    match draft.body.get("response_format"):
        case {"type": "json_schema", "json_schema": {"schema": dict()} as named}:
            return dict(named)
    return None


@cause(
    "thinking-switch-overridden",
    "The server's own `enable_thinking` wins over the request's.",
    "Choose thinking by the model's profile, not by the request.",
)
def _(draft: Draft) -> Paths:
    asked = (draft.body.get("chat_template_kwargs") or {}).get("enable_thinking")
    if isinstance(asked, bool):
        draft.variables["enable_thinking"] = not asked
        yield "$.chat_template_kwargs.enable_thinking"


@cause(
    "format-switches-thinking-off",
    "A request with a `response_format` is moved to a profile that does not think.",
    "Give the thinking profile a `grammar_profile` that thinks.",
)
def _(draft: Draft) -> Paths:
    if draft.body.get("response_format") and draft.variables.get("enable_thinking"):
        draft.variables["enable_thinking"] = False
        yield "$.response_format"


@cause(
    "format-refs-inlined",
    "The `$ref`s of a response format are inlined before the model is shown it.",
    "Send the schema without `$ref` and `$defs`.",
)
def _(draft: Draft) -> Paths:
    if (named := _named_schema(draft)) and (inlined := inline_refs(named["schema"])) != named["schema"]:
        response_format = {"type": "json_schema", "json_schema": named | {"schema": inlined}}
        draft.body = draft.body | {"response_format": response_format}
        yield _SCHEMA


@cause(
    "format-written-into-system",
    "A response format's schema is appended to the system message.",
    "Send `schema_in_prompt: false`, and state the format in a message.",
)
def _(draft: Draft) -> Paths:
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


@feature("missing-result-id", "a tool result without a `tool_call_id`", "Give each result its call's id.")
def _(body: Body) -> Paths:
    for index, message in enumerate(objects(body.get("messages"))):
        if message.get("role") == "tool" and not message.get("tool_call_id"):
            message["tool_call_id"] = "call00000"
            yield f"$.messages[{index}].tool_call_id"
