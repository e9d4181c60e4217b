"""What one route gave for one request."""

from enum import StrEnum

from msgspec import Struct


class Outcome(StrEnum):
    SERVED = "served"
    REFUSED = "refused"
    UNSUPPORTED = "unsupported"
    FAILED = "failed"


class Reading(Struct, frozen=True):
    outcome: Outcome = Outcome.SERVED
    ids: tuple[int, ...] | None = None
    """None where the route would not show its prompt."""
    text: str | None = None
    """The ids, decoded."""
    count: int | None = None
    """The `prompt_tokens` that the route reported."""
    message: str = ""
    """Why the request was not served."""


def refused(message: str) -> Reading:
    return Reading(Outcome.REFUSED, message=message)


def unsupported(message: str) -> Reading:
    return Reading(Outcome.UNSUPPORTED, message=message)


def failed(message: str) -> Reading:
    return Reading(Outcome.FAILED, message=message)
