"""Finding the prompt's ids and the reported count in a server's reply."""

import base64
import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from route_parity.system.endpoint import Reply

# The weightless engine answers with the ids that its scheduler received.
_ECHO = re.compile(r"prompt-ids:([A-Za-z0-9+/=]*):end")
_STREAM_ENDS = (b"data: [DONE]", b"message_stop", b"response.completed", b"response.incomplete", b"response.failed")


@dataclass(frozen=True)
class Ask:
    """What to add to a request so that a server shows its prompt."""

    fields: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)


def events(reply: Reply) -> list[Any] | None:
    """A reply's JSON, or each event of a stream. None if it is neither, or the stream was cut."""
    if (whole := reply.json()) is not None:
        return [whole]
    if not any(end in reply.content for end in _STREAM_ENDS):
        return None
    data = (line[5:].strip() for line in reply.content.splitlines() if line.startswith(b"data:"))
    try:
        return [msgspec.json.decode(each) for each in data if each != b"[DONE]"]
    except msgspec.DecodeError:
        return None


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


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _strings(child)


def prompt_ids(events: list[Any]) -> tuple[int, ...] | None:
    listed = find(
        events,
        ("sglext", "input_ids"),
        ("choices", 0, "prompt_token_ids"),
        ("prompt_token_ids",),
    )
    if listed is None and isinstance(logprobs := find(events, ("meta_info", "input_token_logprobs")), list):
        listed = [find([entry], (1,)) for entry in logprobs] or None
    if listed is not None:
        return token_ids(listed)
    for text in _strings(events):
        if echo := _ECHO.search(text):
            try:
                packed = base64.b64decode(echo[1])
                return struct.unpack(f"<{len(packed) // 4}I", packed)
            except (ValueError, struct.error):
                return None
    return None
