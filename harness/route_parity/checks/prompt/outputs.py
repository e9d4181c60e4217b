"""What a route gave, in the shape that a baseline keeps."""

from array import array
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from route_parity.checks.prompt import complaints
from route_parity.checks.prompt.outline import Outliner
from route_parity.core.cell import Cell, Output, Verdict
from route_parity.core.keys import short_hash
from route_parity.core.reading import Outcome, Reading, refused
from route_parity.models.template import Template

_DIGITS = 10
# A prompt that shows the date is recorded as it would be on this day.
_FIXED_DAY = datetime(2026, 1, 15)


class Given(NamedTuple):
    """What one route gave."""

    template: Template
    local_ids: bool
    """The template's tokenizer gives this route's ids."""
    reading: Reading


def _digest(ids: tuple[int, ...]) -> str:
    return short_hash(array("I", ids).tobytes(), _DIGITS)


@lru_cache(maxsize=32)
def _outliner(source: str, markers: tuple[str, ...]) -> Outliner:
    return Outliner(source, markers)


def _served(template: Template, reading: Reading, text: str | None, request: str, local_ids: bool) -> Output:
    assert reading.ids is not None and reading.count is not None
    tokenizer = template.tokenizer
    if text is None:
        return Output(Outcome.SERVED, _digest(reading.ids), reading.count, "")
    today = template.on_the_day_of(text).now
    formats = [each for each in template.date_formats if today.strftime(each) in text]
    dates = [today.strftime(each) for each in formats]
    outline = _outliner(tokenizer.source, tuple(tokenizer.markers)).outline(text, request, dates)
    if not dates:
        return Output(Outcome.SERVED, _digest(reading.ids), reading.count, outline)
    fixed = text
    for date, spelling in zip(dates, formats, strict=True):
        fixed = fixed.replace(date, _FIXED_DAY.strftime(spelling), 1)
    if not local_ids:
        return Output(Outcome.SERVED, short_hash(fixed, _DIGITS), None, outline)
    ids = tokenizer.encode(fixed)
    return Output(Outcome.SERVED, _digest(ids), reading.count - len(tokenizer.encode(text)) + len(ids), outline)


@lru_cache(maxsize=16)
def _decoded_here(template: Template, reading: Reading, request: str) -> Output:
    """Remembered, because routes and releases mostly agree."""
    assert reading.ids is not None
    text = template.tokenizer.decode(reading.ids) if reading.text is None else reading.text
    return _served(template, reading, text, request, local_ids=True)


def outputs_of(cell: Cell, given: Sequence[Given], request: str) -> tuple[Output, ...]:
    """See `Cell.outputs`. `request` is the body as it was sent."""
    if cell.verdict is Verdict.UNMEASURED:
        return ()
    if cell.verdict is Verdict.UNSUPPORTED:
        return (Output(Outcome.UNSUPPORTED, "", None, complaints.general(cell.note, request)),)
    if cell.verdict is Verdict.MATCH:
        given = given[:1]
    if cell.evidence:
        # The cell's own spelling of a refusal is without the words that changed when it was asked again.
        pairs = zip(given, cell.evidence.refusals, strict=True)
        given = [each._replace(reading=refused(message)) if message else each for each, message in pairs]
    return tuple(dict.fromkeys(_output(*each, request) for each in given))


def _output(template: Template, local_ids: bool, reading: Reading, request: str) -> Output:
    if reading.outcome is Outcome.REFUSED:
        words = _outliner(template.tokenizer.source, tuple(template.tokenizer.markers)).public_words
        digest = short_hash(complaints.compared_part(reading.message, request), _DIGITS)
        return Output(Outcome.REFUSED, digest, None, complaints.general(reading.message, request, words))
    if reading.ids is None:
        return Output(Outcome.SERVED, "", None if template.date_formats else reading.count, "")
    if local_ids:
        return _decoded_here(template, reading, request)
    return _served(template, reading, reading.text, request, local_ids=False)
