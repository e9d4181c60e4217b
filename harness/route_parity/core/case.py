"""A request, kept as it was written."""

from typing import Any

from msgspec import Struct

from route_parity.core import limits, wire
from route_parity.core.request_fields import without_transport


class Case(Struct, frozen=True):
    id: str
    request: str
    """The body, as JSON text."""
    after: tuple[str, ...] = ()
    """Bodies that are sent first, in order, for drift that depends on what a server has seen."""


def request_text(body: Any) -> str:
    """Check that a value is a chat request within the limits, and spell it without its transport fields.

    Raises ValueError.
    """
    if not isinstance(body, dict) or "messages" not in body:
        raise ValueError("not a chat request: expected an object with a `messages` key")
    level: list[Any] = [body]
    for _ in range(limits.NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            break
    else:
        raise ValueError(limits.TOO_DEEP)
    text = wire.dumps(without_transport(body))
    if len(text.encode()) > limits.REQUEST_BYTES:
        raise ValueError(limits.TOO_LARGE)
    return text
