"""The kind of a value in a request, in words that hold none of the user's own."""

import json
import math
import re
from typing import Any

from route_parity.core.keys import short_hash
from route_parity.core.vocabulary import API_WORDS
from route_parity.core.wire import Number

MISSING: Any = object()
"""Stands for the value of a key that is not there."""
PLAIN_WORD = "plain"
_FIELD_NAME = re.compile(r"[A-Za-z_$][A-Za-z_$-]{0,39}")


def is_field_name(key: str) -> bool:
    """Some API's own name for a field. A key with digits or spaces may be an id or a sentence of the user's."""
    return bool(_FIELD_NAME.fullmatch(key))


def hashed_key(key: str) -> str:
    """For a key that may be the user's own text."""
    return f"the key #{short_hash(key, 6)}"


def is_finite(value: Any) -> bool:
    """Without recursion: JSON inside a string, such as a call's arguments, may be nested to any depth."""
    waiting = [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, dict | list):
            waiting += each.values() if isinstance(each, dict) else each
        elif isinstance(each, float) and not math.isfinite(each):
            return False
    return True


def _kind_of_number(value: float) -> str:
    if isinstance(value, float):
        return "a fraction" if math.isfinite(value) else "a number past a float's range"
    if value < 0:
        return "a negative integer"
    if value >= 2**63:
        return "an integer past 63 bits"
    return str(value) if value <= 2 else "an integer"


def _kind_of_text(text: str) -> str:
    if text in API_WORDS:
        return json.dumps(text)
    return "blank text" if text.isspace() else "other text"


def kind_of(value: Any) -> str:
    if value is MISSING:
        return "missing"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, Number):
        return _kind_of_number(float(value.encoded_json))
    if isinstance(value, int | float):
        return _kind_of_number(value)
    if isinstance(value, str):
        return _kind_of_text(value)
    if isinstance(value, list):
        return f"[{', '.join(sorted({kind_of(each) for each in value}))}]"
    if isinstance(value.get("type"), str):
        return f"an object with type {_kind_of_text(value['type'])}"
    return "an object" if value else "an empty object"


def kind_of_arguments(value: Any) -> str:
    """A call's arguments are JSON inside text."""
    if not isinstance(value, str) or not value.strip():
        return kind_of(value)
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        return "text that is not JSON"
    if not is_finite(parsed):
        return "JSON with NaN or infinity"
    return "a JSON object" if isinstance(parsed, dict) else "JSON that is not an object"


def plainest_like(value: Any, key: object = None) -> Any:
    """The most ordinary value of the same kind, for a key of this name."""
    if key == "arguments" and isinstance(value, str):
        return json.dumps({PLAIN_WORD: PLAIN_WORD}) if kind_of_arguments(value) == "a JSON object" else value
    if key in ("parameters", "schema") and isinstance(value, dict):
        return {"type": "object", "properties": {}}
    if isinstance(value, dict):
        return {name: plainest_like(child, name) for name, child in value.items()}
    if isinstance(value, list):
        first_of_each_kind: dict[str, Any] = {}
        for child in value:
            first_of_each_kind.setdefault(kind_of(child), child)
        return [plainest_like(child) for child in first_of_each_kind.values()]
    plainest = {"other text": PLAIN_WORD, "an integer": 3, "a negative integer": -1, "a fraction": Number("0.5")}
    return plainest.get(kind_of(value), value)
