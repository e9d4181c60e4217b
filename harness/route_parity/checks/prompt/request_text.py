"""The text in a request, so that it can be kept out of what is committed or posted."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from route_parity.core.vocabulary import API_WORDS

KEY = "key"


def _labelled(value: Any, label: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield value, label
        if label == "arguments":
            with suppress(ValueError, RecursionError):
                yield from _labelled(json.loads(value), "text")
    elif isinstance(value, list):
        for child in value:
            yield from _labelled(child, label)
    elif isinstance(value, dict):
        role = value.get("role")
        speaker = role if isinstance(role, str) and role and role in API_WORDS else label
        for key, child in value.items():
            yield key, KEY
            if key in ("content", "text"):
                yield from _labelled(child, speaker)
            else:
                yield from _labelled(child, key if key and key in API_WORDS else "text")


@lru_cache(maxsize=64)
def labelled_strings(request: str) -> dict[str, str]:
    """Each key and string that is not one of the API's own words, with what it is, such as `user` or `description`."""
    labels: dict[str, str] = {}
    for text, label in _labelled(json.loads(request), "text"):
        if (trimmed := text.strip()) not in API_WORDS:
            labels.setdefault(trimmed, label)
    return labels
