"""Render a template as another Jinja engine would, to prove that the engine is the cause."""

import json
from functools import lru_cache
from typing import Any

import jinja2
from transformers.utils.chat_template_utils import _compile_jinja_template


@lru_cache(maxsize=256)
def _compile(source: str, departures: frozenset[tuple[str, Any]]) -> jinja2.Template:
    dialect = dict(departures)
    trim = not dialect.get("keep_block_whitespace")
    environment: jinja2.Environment = _compile_jinja_template(source).environment.overlay(
        trim_blocks=trim, lstrip_blocks=trim
    )

    def tojson(value: Any, **options: Any) -> str:
        options = {"ensure_ascii": False} | options
        options |= {name: dialect[name] for name in ("ensure_ascii", "separators") if name in dialect}
        text = json.dumps(value, **options)
        for character in dialect.get("escaped", ""):
            text = text.replace(character, f"\\u{ord(character):04x}")
        return text

    environment.filters = {**environment.filters, "tojson": tojson}
    if null := dialect.get("null"):

        def lower_case(value: Any) -> Any:
            return null if value is None else json.dumps(value) if isinstance(value, bool) else value

        environment.finalize = lower_case
        environment.filters["string"] = lambda value: str(lower_case(value))
    return environment.from_string(source.replace("\n", "") if dialect.get("lose_newlines") else source)


def render(tokenizer: Any, dialect: dict[str, Any], variables: dict[str, Any], **arguments: Any) -> str:
    template = _compile(tokenizer.get_chat_template(None, arguments["tools"]), frozenset(dialect.items()))
    return template.render({**tokenizer.special_tokens_map, **variables}, documents=None, **arguments)
