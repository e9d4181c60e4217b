"""What every form shares: where text came from, and how a parsed value becomes a request."""

import re
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from route_parity.core import limits, wire
from route_parity.core.case import request_text
from route_parity.core.errors import InputError
from route_parity.core.request_fields import as_replayed
from route_parity.core.secrets import HIDDEN

Entry = str | InputError
"""A request as JSON text, or why there is none in its place."""

UNREADABLE = "route-parity could not read"
"""The key under which a saved copy holds an entry's error, so that later entries keep their numbers."""
CASE_FILE = "this is a case file, not a request; give it to --case-path"
SGLANG_LOG = (
    "this is SGLang's own request log, which has already lost the client's key order and gained defaults; "
    "capture the request where the client sends it"
)
MESSAGES_KEY = re.compile(r"""\bmessages[\\^"']*\s*:""")
"""Finds a request in text of any form, under any shell's quoting."""


class FieldWarning(UserWarning):
    """A field of a request is not sent as it was written. Python shows each distinct warning once."""


class Place(NamedTuple):
    """The line of a file at which some text starts."""

    path: Path
    line: int = 1
    last_line: int = sys.maxsize
    """Unquoted text can have more lines than it takes up in the file."""

    def down(self, lines: int) -> "Place":
        return Place(self.path, min(self.line + lines, self.last_line), self.last_line)

    def at(self, text: str, position: int) -> "Place":
        return self.down(text.count("\n", 0, position))

    def error(self, cause: str) -> InputError:
        return InputError(self.path, self.line, cause)


def undecoded(text: str, place: Place) -> InputError | None:
    """Report the first byte that `surrogateescape` let through."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return place.at(text, error.start).error("this is not UTF-8 text; save the file as UTF-8")
    return None


def entry_of(value: Any, place: Place) -> Entry:
    try:
        return request_text(_without_secrets(_unwrap(value)))
    except ValueError as error:
        return place.error(str(error))
    except RecursionError:
        return place.error(limits.TOO_DEEP)


def _without_secrets(body: Any) -> Any:
    """A log holds whatever a client passed to its SDK or its gateway."""
    if not isinstance(body, dict) or "messages" not in body:
        return body
    public = as_replayed(body)
    for name, value in body.items():
        if name not in public:
            warnings.warn(f"the request field {name!r} is not sent or saved", FieldWarning, stacklevel=1)
        elif public[name] is not value and public[name] != value:
            warnings.warn(f"a credential in the request field {name!r} becomes {HIDDEN}", FieldWarning, stacklevel=1)
    return public


def _unwrap(value: Any) -> Any:
    """Take the body out of a batch line or a log record."""
    if not isinstance(value, dict) or "messages" in value:
        return value
    if UNREADABLE in value:
        raise ValueError(value[UNREADABLE])
    if "cases" in value:
        raise ValueError(CASE_FILE)
    if "obj" in value and str(value.get("event")).startswith("request."):
        raise ValueError(SGLANG_LOG)
    if "role" in value:
        raise ValueError('this is a message, not a request; put the messages in {"messages": [...]}')
    wrapped = [value[key] for key in ("body", "request") if key in value]
    parsed = [wire.loads(item) if isinstance(item, str) and item[:1] == "{" else item for item in wrapped]
    bodies = [body for body in map(_unwrap, parsed) if isinstance(body, dict) and "messages" in body]
    if len(bodies) > 1:
        raise ValueError("both `body` and `request` hold a request; keep one")
    return bodies[0] if bodies else value
