"""The forms of a cause: one line of text for each way in which it shows.

A known-drift entry lists the forms that it accepts, so their spelling is part of that file's format.
"""

import re
from collections.abc import Collection, Iterable

ONLY_FORM = "as described"
"""The form of a cause that shows in one way only."""
ON_THE_REFERENCE = "on the reference: "
_REFUSED = "; refused with "
_REFERENCE_REFUSES = "; the reference refuses with "
_ONE_REQUEST = "only the request "
_FROM_SIZE = re.compile(r"(\d+) bytes or more(.*)", re.DOTALL)


def with_refusal(form: str, message: str, *, by_reference: bool) -> str:
    return form + (_REFERENCE_REFUSES if by_reference else _REFUSED) + message


def of_one_request(request_key: str) -> str:
    return _ONE_REQUEST + request_key


def from_size(request_bytes: int) -> str:
    return f"{request_bytes} bytes or more"


def is_of_one_request(form: str) -> bool:
    return form.startswith(_ONE_REQUEST)


def is_only_form(form: str) -> bool:
    """Whether this is `ONLY_FORM`, on either route and with or without a refusal."""
    return form.removeprefix(ON_THE_REFERENCE).partition("; ")[0] == ONLY_FORM


def _covers_size(accepted: str, seen: str) -> bool:
    least, size = _FROM_SIZE.fullmatch(accepted), _FROM_SIZE.fullmatch(seen)
    return bool(least and size and least[2] == size[2] and int(least[1]) <= int(size[1]))


def covers(accepted: Collection[str], seen: str) -> bool:
    """A refusal that was accepted at one size is accepted at larger ones."""
    return seen in accepted or any(_covers_size(each, seen) for each in accepted)


def fewest(seen: Iterable[str]) -> tuple[str, ...]:
    """The fewest of these forms that cover them all, sorted."""
    kept: list[str] = []
    sizes: list[str] = []
    # Of two sizes with one message, the smaller sorts first.
    for form in sorted(set(seen), key=lambda each: (len(each), each)):
        if not covers(sizes, form):
            kept.append(form)
            if _FROM_SIZE.fullmatch(form):
                sizes.append(form)
    return tuple(sorted(kept))
