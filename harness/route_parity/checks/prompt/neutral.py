"""Replacing a user's words with neutral ones, so that a request can be shared."""

from collections.abc import Iterator, Mapping
from typing import Any

from route_parity.core.vocabulary import API_WORDS
from route_parity.core.wire import Number


def private_values(value: Any) -> Iterator[str | int | Number]:
    """Keys, strings and numbers that could say something about the user, with repeats."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from private_values(key)
            yield from private_values(child)
    elif isinstance(value, list):
        for child in value:
            yield from private_values(child)
    elif isinstance(value, str):
        if value not in API_WORDS:
            yield value
    elif isinstance(value, Number) or (type(value) is int and value not in (0, 1)):
        yield value


def neutral_words(values: list[Any]) -> dict[Any, Any]:
    """Distinct words that sort as the originals do, since some drift is a sorting of keys."""
    strings = sorted(each for each in values if isinstance(each, str))
    width = len(str(len(strings)))
    # Mistral's templates take only call ids of nine letters and digits.
    words = {each: f"text{index:0{5 if len(each) == 9 else width}}" for index, each in enumerate(strings, start=1)}
    return words | {each: 1 for each in values if not isinstance(each, str)}


def _masked_character(character: str) -> str:
    if character.isdigit():
        return "1"
    if not character.isalpha():
        return character
    return "x" if character.isascii() else "é"


def masked(text: str) -> str:
    """The same shape with other letters and digits, for drift that needs a text's punctuation or length."""
    return "".join(map(_masked_character, text))


def replaced(value: Any, words: Mapping[Any, Any]) -> Any:
    if isinstance(value, dict):
        return type(value)((words.get(key, key), replaced(child, words)) for key, child in value.items())
    if isinstance(value, list):
        return [replaced(child, words) for child in value]
    return value if isinstance(value, bool) or value is None else words.get(value, value)
