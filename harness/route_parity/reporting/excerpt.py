"""One cell as text of bounded size: its changes in context, and what else is known of it."""

import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from rapidfuzz.distance import Postfix, Prefix

from route_parity.core import wire
from route_parity.core.cell import Cell, Departure, Edit, Verdict
from route_parity.core.report import CauseInfo
from route_parity.reporting import visible, wording

Side = Literal["both", "reference", "other"]
Hunk = list[tuple[Side, str]]
Fact = tuple[str, str]

WAS_AND_NOW: Hunk = [("reference", "accepted"), ("both", " "), ("other", "now")]

_MARKS: dict[Side, tuple[str, str]] = {"both": ("", ""), "reference": ("[-", "-]"), "other": ("{+", "+}")}
_REQUEST_CHARACTERS = 20_000
_FORMS = 5


class Size(NamedTuple):
    hunks: int
    context: int
    """Characters on each side of a hunk."""
    span: int
    """Characters of one changed span."""


SMALL = Size(hunks=2, context=24, span=60)
MEDIUM = Size(hunks=3, context=32, span=160)
FULL = Size(hunks=30, context=40, span=600)


class Excerpt(NamedTuple):
    hunks: list[Hunk]
    """Each is one line, its characters already made visible."""
    left_out: int

    @property
    def rest(self) -> str:
        return f"… and {wording.plural(self.left_out, 'more change')}" if self.left_out else ""


def _narrowed(prompt: str, edit: Edit, span: int) -> Edit:
    """Drop what both sides of a long edit share, or cutting its middle could cut the difference."""
    if max(edit.end - edit.start, len(edit.text)) <= span:
        return edit
    old = prompt[edit.start : edit.end]
    head = Prefix.similarity(old, edit.text)
    tail = Postfix.similarity(old[head:], edit.text[head:])
    return Edit(edit.start + head, edit.end - tail, edit.text[head : len(edit.text) - tail])


def _spans(old: str, new: str, limit: int) -> Hunk:
    alike = unicodedata.normalize("NFKC", old) == unicodedata.normalize("NFKC", new)
    sides: Hunk = [("reference", old), ("other", new)]
    return [(side, visible.changed(text, limit, look_alike=alike)) for side, text in sides if text]


def _hunk(prompt: str, edits: list[Edit], bounds: tuple[int, int], size: Size) -> Hunk:
    position = max(bounds[0], edits[0].start - size.context)
    stop = min(bounds[1], edits[-1].end + size.context)
    hunk: Hunk = [("both", "…")] if position else []
    for edit in edits:
        hunk.append(("both", visible.line(prompt[position : edit.start])))
        hunk += _spans(prompt[edit.start : edit.end], edit.text, size.span)
        position = edit.end
    hunk.append(("both", visible.line(prompt[position:stop]) + ("…" if stop < len(prompt) else "")))
    return hunk


def changes(cell: Cell, size: Size) -> Excerpt:
    if cell.evidence is None or cell.evidence.prompt is None:
        return Excerpt([], 0)
    prompt, edits = cell.evidence.prompt, cell.evidence.edits
    groups: list[list[Edit]] = []
    # Context stops at the neighbouring change, past which it is not what both routes have.
    limit = len(prompt)
    width = 0
    for whole in edits:
        edit = _narrowed(prompt, whole, size.span)
        gap = edit.start - groups[-1][-1].end if groups else 0
        length = edit.end - edit.start + len(edit.text)
        if groups and gap <= size.context and width + gap + length <= size.span:
            groups[-1].append(edit)
            width += gap + length
        elif len(groups) < size.hunks:
            groups.append([edit])
            width = length
        else:
            limit = edit.start
            break
    floors = [0, *(group[-1].end for group in groups)]
    ceilings = [*(group[0].start for group in groups), limit]
    hunks = [_hunk(prompt, group, (floors[i], ceilings[i + 1]), size) for i, group in enumerate(groups)]
    return Excerpt(hunks, len(edits) - sum(map(len, groups)))


def departure_hunk(departure: Departure) -> Hunk:
    """The recorded text stands where the reference's does in a diff of two routes."""
    if not (departure.before or departure.after):
        return [("reference", visible.line(departure.old)), ("other", visible.line(departure.new))]
    spans = _spans(departure.old, departure.new, FULL.span)
    return [("both", f"…{visible.line(departure.before)}"), *spans, ("both", f"{visible.line(departure.after)}…")]


def marked(hunk: Hunk) -> str:
    """A hunk as in `git diff --word-diff`."""
    return "".join([_MARKS[side][0] + text + _MARKS[side][1] for side, text in hunk])


def legend(cell: Cell) -> Hunk:
    reference, other = (f"only {visible.line(route)}" for route in cell.routes)
    return [("reference", reference), ("both", " "), ("other", other)]


def labelled(fact: Fact) -> str:
    return f"{fact[0]:<8} {fact[1]}"


def refusals(cell: Cell) -> Iterator[Fact]:
    if cell.evidence:
        for route, refusal in zip(cell.routes, cell.evidence.refusals, strict=True):
            if refusal is not None:
                yield "refused", f"by {visible.line(route)}: {visible.line(refusal)}"


def observations(cell: Cell) -> Iterator[Fact]:
    """What a cell shows that the text of its prompts does not."""
    yield from refusals(cell)
    if cell.note:
        yield "note", visible.line(cell.note, 1000)
    for form in cell.new_forms[:_FORMS]:
        yield "new form", visible.line(form)


def why_not_compared(cell: Cell) -> str:
    if cell.verdict is not Verdict.REFUSED or cell.evidence is None:
        return cell.note
    pairs = zip(cell.routes, cell.evidence.refusals, strict=True)
    return "\n".join(f"{route} refuses: {visible.line(message or '')}" for route, message in pairs)


def against_the_baseline(cell: Cell) -> Iterator[Fact]:
    if cell.uncompared:
        yield "fails", "its prompts were not compared, and that has not been accepted"
    if cell.changed:
        yield "moved", wording.moved(cell.changed.moved)
        for departure in cell.changed.departures:
            yield "changed", f"on {wording.some(departure.routes, 2)}: {marked(departure_hunk(departure))}"


def answers(cell: Cell) -> Iterator[Fact]:
    if cell.answers is None:
        return
    yield "answer", wording.answer(cell.answers)
    if cell.answers.repeatable and cell.answers.part_at is not None:
        start, stop = max(0, cell.answers.part_at - 30), cell.answers.part_at + 50
        routes = [f"{visible.line(route)}:" for route in cell.routes]
        for route, text in zip(routes, cell.answers.texts, strict=True):
            shown = ("…" if start else "") + visible.line(text[start:stop]) + ("…" if text[stop:] else "")
            yield "", f"{route:<{max(map(len, routes))}} {shown}"


def cause_summaries(cell: Cell) -> Iterator[tuple[str, str]]:
    """Each of a cell's causes, with its cost and the paths that it touches."""
    proofs = {proof.cause: proof for proof in cell.proofs}
    for cause in cell.causes:
        parts = []
        if proof := proofs.get(cause):
            if proof.tokens is not None:
                parts.append(f"{wording.signed(proof.tokens)} {wording.token_unit(cell.stand_in)}")
            if proof.paths:
                parts.append(f"at {wording.some(proof.paths, 3)}")
        elif cell.signature:
            parts.append(f"signature {visible.line(cell.signature)}")
        yield cause, " ".join(parts)


def advice(info: CauseInfo | None) -> Iterator[Fact]:
    if info:
        yield "why", visible.line(info.explanation, 1000)
        yield "remedy", visible.line(info.remedy, 1000)


def facts(cell: Cell, causes: dict[str, CauseInfo]) -> Iterator[Fact]:
    """Everything about a cell but its request, its changes and its command."""
    yield from against_the_baseline(cell)
    yield from observations(cell)
    if counts := wording.token_counts(cell):
        yield "tokens", counts
    for cause, summary in cause_summaries(cell):
        yield "cause", visible.line(cause) + (f", {summary}" if summary else "")
        yield from advice(causes.get(cause))
    for reason in cell.accepted:
        yield "accepted", visible.line(reason)
    yield from answers(cell)


def requests(cell: Cell) -> Iterator[tuple[str, str]]:
    """A title and the JSON of each request in the order sent, with a line for each message and tool."""
    if cell.evidence is None:
        return
    after = cell.evidence.after
    for number, request in enumerate(after, 1):
        yield f"Earlier request {number}, sent first", _laid_out(request)
    yield "Request", _laid_out(cell.evidence.request)


def _laid_out(request: str) -> str:
    def spell(value: object) -> str:
        return visible.json_line(wire.dumps(value))

    def field(value: object) -> str:
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[\n" + ",\n".join(f"    {spell(item)}" for item in value) + "\n  ]"
        return spell(value)

    fields = ",\n".join(f"  {spell(key)}: {field(value)}" for key, value in wire.loads(request).items())
    text = f"{{\n{fields}\n}}"
    if (rest := len(text) - _REQUEST_CHARACTERS) > 0:
        return f"{text[:_REQUEST_CHARACTERS]}\n… and {wording.plural(rest, 'more character')}"
    return text


def describe(cell: Cell, causes: dict[str, CauseInfo]) -> str:
    """A cell in plain text, for a JUnit failure or a pytest message."""
    rows: list[Fact] = []
    excerpt = changes(cell, MEDIUM)
    if excerpt.hunks:
        rows.append(("diff", marked(legend(cell))))
        rows += [("", marked(hunk)) for hunk in excerpt.hunks]
        if excerpt.left_out:
            rows.append(("", excerpt.rest))
    if cell.evidence and cell.evidence.after:
        rows.append(("needs", f"{wording.plural(len(cell.evidence.after), 'earlier request')}, sent first"))
    rows += facts(cell, causes)
    if cell.repro:
        rows.append(("repro", visible.command(cell.repro)))
    return "\n".join([f"{visible.line(cell.id)}: {cell.standing}", *map(labelled, rows)])
