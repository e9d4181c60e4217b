"""A reply's JSON, whole or streamed."""

from typing import Any

import msgspec

from route_parity.system.endpoint import Reply

_STREAM_ENDS = (b"data: [DONE]", b"message_stop", b"response.completed", b"response.incomplete", b"response.failed")


def events_of(reply: Reply) -> list[Any] | None:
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
