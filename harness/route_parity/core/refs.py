"""Inlining a JSON Schema's `$ref`s, as SIE's gateway does to a response format."""

from typing import Any

from route_parity.core.wire import Body

_DEFINITIONS = ("$defs", "definitions")
_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas")
_PLAIN_DATA = ("const", "default", "enum", "examples")
_MOST_NODES = 20_000
_MOST_NESTED_REFS = 50


def inline_refs(root: Body) -> Any:
    """Each `$ref` becomes its target, in an `allOf` with any keywords beside it. Definitions go. Raises ValueError."""
    nodes = 0

    def target(reference: Any) -> Any:
        if not (reference == "#" or str(reference).startswith("#/")):
            raise ValueError(f"the $ref {reference!r} is not a pointer into the schema")
        found: Any = root
        try:
            for step in reference.split("/")[1:]:
                key = int(step) if isinstance(found, list) else step.replace("~1", "/").replace("~0", "~")
                found = found[key]
        except (LookupError, TypeError, ValueError):
            raise ValueError(f"the $ref {reference!r} points to nothing") from None
        return found

    def keyword(name: str, value: Any, inside: tuple[str, ...]) -> Any:
        if name in _NAMED_SCHEMAS and isinstance(value, dict):
            return {key: schema(each, inside) for key, each in value.items()}
        return value if name in _PLAIN_DATA else schema(value, inside)

    def schema(value: Any, inside: tuple[str, ...]) -> Any:
        nonlocal nodes
        nodes += 1
        if nodes > _MOST_NODES or len(inside) > _MOST_NESTED_REFS:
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
