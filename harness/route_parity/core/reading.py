"""What one route gave for one request."""

from enum import StrEnum

from msgspec import Struct


class Outcome(StrEnum):
    SERVED = "served"
    REFUSED = "refused"
    UNSUPPORTED = "unsupported"
    FAILED = "failed"


class CacheEvidence(Struct, frozen=True):
    """What a server's prefix cache showed of a prompt that the route hides, beside the reference's."""

    shared: int
    """The two prompts start with this many of the same tokens. It is a whole number of pages."""
    page: int
    parts: bool
    """They differ in the page that follows."""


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
    cache: CacheEvidence | None = None
    """Where this is set, any `ids` are those that the cache confirmed."""


def refused(message: str) -> Reading:
    return Reading(Outcome.REFUSED, message=message)


def unsupported(message: str) -> Reading:
    return Reading(Outcome.UNSUPPORTED, message=message)


def failed(message: str) -> Reading:
    return Reading(Outcome.FAILED, message=message)
