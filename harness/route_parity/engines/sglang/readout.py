"""Finding the prompt's ids in SGLang's reply."""

import base64
import re
import struct
from collections.abc import Iterator
from typing import Any

from route_parity.core.lookup import find, token_ids

# The weightless engine answers with the ids that its scheduler received.
_ECHO = re.compile(r"prompt-ids:([A-Za-z0-9+/=]*):end")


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
