"""Requests travel as JSON text, so that key order and number spelling stay as they were written."""

from typing import Any, NoReturn

import simplejson

Body = dict[str, Any]


class Number(simplejson.RawJSON):
    """A number with its spelling: `1.0`, `1.00` and `1e0` are three requests."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Number) and other.encoded_json == self.encoded_json

    def __hash__(self) -> int:
        return hash(self.encoded_json)

    def __repr__(self) -> str:
        return str(self.encoded_json)


def number(spelling: str) -> int | Number:
    """A JSON number: a plain int where that keeps the spelling."""
    plain = spelling != "-0" and len(spelling) < 100 and spelling.lstrip("-").isdigit()
    return int(spelling) if plain else Number(spelling)


def _reject_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def unique_keys(pairs: list[tuple[str, Any]]) -> Body:
    """Build an object, refusing a repeated key: parsers disagree on which value wins."""
    body = dict(pairs)
    if len(body) < len(pairs):
        seen: set[str] = set()
        for key, _ in pairs:
            if key in seen:
                raise ValueError(f"the key {key!r} appears twice in one object")
            seen.add(key)
    return body


DECODER = simplejson.JSONDecoder(
    parse_float=Number, parse_int=number, parse_constant=_reject_constant, object_pairs_hook=unique_keys
)
_ENCODER = simplejson.JSONEncoder(ensure_ascii=False)


def loads(text: str) -> Any:
    """Parse JSON so that `dumps` writes the same keys and numbers again. Raises ValueError."""
    return DECODER.decode(text)


def dumps(value: Any, *, indent: int | None = None) -> str:
    text = simplejson.dumps(value, ensure_ascii=False, indent=indent) if indent else _ENCODER.encode(value)
    return encodable(text)


def encodable(text: str) -> str:
    """Spell half a surrogate pair as its JSON escape, since UTF-8 cannot hold it."""
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()
