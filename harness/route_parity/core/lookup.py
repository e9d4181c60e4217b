"""Values from a server's JSON, which may hold anything anywhere."""

from typing import Any

import msgspec


def find(events: list[Any], *paths: tuple[str | int, ...]) -> Any:
    """The last value that any event has at one of the paths."""
    for value in reversed(events):
        for path in paths:
            found = value
            try:
                for step in path:
                    found = found[step]
            except (KeyError, IndexError, TypeError):
                continue
            if found is not None:
                return found
    return None


def whole_number(value: Any) -> int | None:
    return value if type(value) is int else None


def token_ids(value: Any) -> tuple[int, ...] | None:
    try:
        ids = msgspec.convert(value, tuple[int, ...])
    except msgspec.ValidationError:
        return None
    return ids if ids and min(ids) >= 0 and max(ids) < 2**32 else None
