"""JSON: one body, an array, JSON Lines, or bodies one after another, read as a stream."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from io import StringIO
from typing import Any

from simplejson import JSONDecodeError

from route_parity.core import limits, wire
from route_parity.core.errors import InputError
from route_parity.requests.files.entry import (
    Entry,
    Place,
    entry_of,
    undecoded,
)

OPENING = r"(?:\{|\[[ \t]*(?:[][{]|$))"
"""How a body or an array of them starts, and `[INFO]` or `[a link]` does not."""
RECORD = r"""\{(?>.*?["']messages["'][ \t]*:[ \t]*\[)"""
"""A line of a log, as against a line inside a body."""

_OPENING = re.compile(OPENING)
_RECORD = re.compile(RECORD)
_GAP = re.compile(r"[ \t\n,]*")
_TO_BRACKET = re.compile(r'(?:[^][{}"]++|"(?:[^"\\\n]++|\\.)*+"?)*+([][{}]|\Z)')
_SCALAR = re.compile(r'"(?:[^"\\\n]++|\\.)*+"?|.[^],\n]*')
_REST_OF_OBJECT = re.compile(r'[\s,]*+(?:\}|"[^"\n]*+"\s*:)')
_HINTS = {
    r",\s*[]}]": "remove the comma, or write `payload = ` before a Python literal",
    "[\u2018\u2019\u201c\u201d]": "replace the curly quotes with straight ones",
    "\xa0": "replace the non-breaking space with a plain one",
    r"//|/\*|#": "JSON has no comments",
    r"'|True|False|None": "this is Python's spelling",
    r"\w+\s*:": "quote the key, or write a `---` line above YAML",
}


def json_entries(lines: Iterable[str], place: Place) -> Iterator[Entry]:
    block = None
    for offset, line in enumerate(lines):
        # Files joined with `cat` keep their byte-order marks.
        line = line.removeprefix("\ufeff")
        if block and block.takes(line):
            continue
        if block:
            yield from block.entries()
        skipped = line.isspace() or not line or line.lstrip().startswith(("#", "//"))
        block = None if skipped else _Block(line, place.down(offset))
    if block:
        yield from block.entries()


class _Block:
    """The lines of one top-level value.

    Layout tells where it ends, not brackets: a cut-off line must not swallow the rest of a log, and a
    stray brace must not pass half a body off as a request.
    """

    def __init__(self, line: str, place: Place) -> None:
        self._place = place
        self._first = line.lstrip(" \t")
        self._indent = len(line) - len(self._first)
        self._text = StringIO()
        self._size = self._text.write(line)
        self._last = line.rstrip()[-1]
        self._one_line = True

    def takes(self, line: str) -> bool:
        if content := line.strip():
            if self._ends_before(content, indented=line[: self._indent + 1].isspace()):
                return False
            self._last, self._one_line = content[-1], False
        self._size += len(line)
        if self._size <= limits.WHOLE_TEXT:
            self._text.write(line)
        return True

    def _ends_before(self, content: str, indented: bool) -> bool:
        if not _OPENING.match(self._first):
            return True
        if not indented:
            if _OPENING.match(content) and self._last not in "[,:":
                return True
            if self._first[0] == "{" and _RECORD.match(content):
                return True
            if self._last in "}]" and content[0] not in ',}]"':
                return True
        if not self._one_line or self._first[0] != "{":
            return False
        return len(self._first) > limits.REQUEST_BYTES or not _failure(self._first)

    def entries(self) -> Iterator[Entry]:
        text = self._text.getvalue()
        if self._size > limits.WHOLE_TEXT:
            yield self._place.error(limits.TOO_LARGE if self._first[0] == "{" else limits.TOO_LONG)
        elif self._first[0] == "[" and _OPENING.match(self._first):
            yield from _array_entries(text, self._place)
        else:
            yield from bodies(text, self._place)


def _array_entries(text: str, place: Place) -> Iterator[Entry]:
    """Cut an array at its brackets, so that a bad element spoils only itself."""
    previous, start = 0, _skip_gap(text, text.index("[") + 1)
    if text.startswith("]", start):
        yield place.error("there is no request in this array")
    while start < len(text) and text[start] != "]":
        place = place.down(text.count("\n", previous, start))
        end = _value_end(text, start)
        if end is None or _REST_OF_OBJECT.match(text, end):
            yield from bodies(text[start:], place)
            yield place.error("this entry's end cannot be found, so the rest of the array was not read")
            return
        yield from bodies(text[start:end], place)
        previous, start = start, _skip_gap(text, end)
    if text[start:].rstrip() != "]":
        place = place.down(text.count("\n", previous, min(start, len(text.rstrip()))))
        yield place.error("broken JSON: the array must end here, with one `]`")


def _value_end(text: str, start: int) -> int | None:
    if text[start] not in "[{" and (scalar := _SCALAR.match(text, start)):
        return scalar.end()
    depth = 0
    for match in _TO_BRACKET.finditer(text, start):
        depth += 1 if match[1] in ("[", "{") else -1
        if depth == 0:
            return match.end() if text[start] + match[1] in ("[]", "{}") else None
        if depth > 2 * limits.NESTING or match.end() - start > 2 * limits.REQUEST_BYTES:
            break
    return None


def bodies(text: str, place: Place) -> list[Entry]:
    """The requests in a piece of JSON, or one error if any of it is broken."""
    if len(text) > limits.REQUEST_BYTES:
        return [place.error(limits.TOO_LARGE)]
    if bad_byte := undecoded(text, place):
        return [bad_byte]
    try:
        values = _values(text)
    except JSONDecodeError as error:
        return [_broken(error, place)]
    except RecursionError:
        return [place.error(limits.TOO_DEEP)]
    except ValueError as error:
        return [place.down(_refused_line(text)).error(f"broken JSON: {error}")]
    entries, previous = [], 0
    for start, value in values:
        place, previous = place.down(text.count("\n", previous, start)), start
        entries.append(entry_of(value, place))
    return entries


def _values(text: str) -> list[tuple[int, Any]]:
    values: list[tuple[int, Any]] = []
    start = _skip_gap(text, 0)
    while not values or start < len(text):
        if values and text[start] != "{":
            raise JSONDecodeError("More text follows the closing bracket", text, start)
        value, end = wire.DECODER.raw_decode(text, start)
        values.append((start, value))
        start = _skip_gap(text, end)
    return values


def _skip_gap(text: str, position: int) -> int:
    """Commas between requests are part of none of them, so they may be spare or missing."""
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _failure(text: str) -> Exception | None:
    try:
        wire.loads(text)
    except (ValueError, RecursionError) as error:
        return error
    return None


def _refused_line(text: str) -> int:
    """The decoder's hooks give no position, so find the first line at which one of them objects."""
    ends = [match.end() for match in re.finditer(r"\n", text.rstrip())]
    return bisect_left(ends, True, key=lambda end: type(_failure(text[:end])) is ValueError)


def _broken(error: JSONDecodeError, place: Place) -> InputError:
    text = error.doc.rstrip()
    if error.pos >= len(text):
        return place.at(text, len(text)).error("broken JSON: it ends before its brackets are closed")
    cause = error.msg.replace(" %r", "").removesuffix(" at")
    hints = [hint for sign, hint in _HINTS.items() if re.compile(sign).match(text, error.pos)]
    return place.at(text, error.pos).error("; ".join([f"broken JSON: {cause} at column {error.colno}", *hints]))
