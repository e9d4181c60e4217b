"""The baseline as a file: JSON Lines in a fixed order, each whole by itself, so that git can diff and merge them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from route_parity.core.cell import Output
from route_parity.core.errors import InputError
from route_parity.core.keys import short_hash
from route_parity.core.known import DEFAULT_ROUTES
from route_parity.core.labels import release_order
from route_parity.core.reading import Outcome
from route_parity.gate.baseline import Baseline, Excuse, Record, Slot, SlotInfo
from route_parity.gate.place import Place
from route_parity.gate.set_up import USUAL, Facts
from route_parity.system.text import read_text

FORMAT = 1
_NOTE = "Written by `route-parity accept`. To settle a merge conflict, keep either side, then run and accept again."
_CONFLICT = ("<<<<<<<", "=======", ">>>>>>>", "|||||||")
# Lines that hold no label are the template's own. A run of them is kept once, however many prompts have it.
_PIECE = re.compile(r"(?:[^\n«]*\n)+|[^\n]+\n*")
_OUTPUT = r"(?:\d+|-|refused|unsupported) (?:\w+|-) \w+"
_RECORD = re.compile(rf"(?P<outputs>{_OUTPUT}(?:\|{_OUTPUT})?)(?:;(?P<causes>.+))?")


class _Line(Struct, array_like=True):
    pass


class _Format(_Line, tag="format"):
    number: int
    note: str = ""


class _SetUp(_Line, tag="set-up"):
    family: str
    where: str
    facts: Facts
    turn: int = 0


class _Text(_Line, tag="text"):
    family: str
    text: str


class _Outline(_Line, tag="outline"):
    family: str
    name: str
    pieces: str
    """The names of its texts."""


class _Case(_Line, tag="case"):
    family: str
    case: str
    request_key: str
    records: dict[str, str]
    """Each with its slots. The outputs have `|` between them, and come before the causes."""
    excuses: dict[str, Excuse]


_DECODER = msgspec.json.Decoder(_Format | _SetUp | _Text | _Outline | _Case)


def beside(known_file: Path) -> Path:
    return known_file.with_name(f"{known_file.stem}.baseline.jsonl")


def _name(text: str) -> str:
    return short_hash(text, 8)


def _where(slot: Slot) -> str:
    """`1.0.1`, `1.0.1/queued,stream` or `1.0.1/queued,chat/fix:3fa9c2`."""
    routes, _, release = slot.place
    if slot.set_up != USUAL:
        return f"{release}/{routes}/{slot.set_up}"
    return release if routes == DEFAULT_ROUTES else f"{release}/{routes}"


def _slot(family: str, where: str) -> Slot:
    release, _, rest = where.partition("/")
    routes, _, set_up = rest.partition("/")
    return Slot(Place(routes or DEFAULT_ROUTES, family, release), set_up)


def _spelled_output(output: Output) -> str:
    """The count of tokens or the outcome, then the digest and the name of the outline, with `-` for none."""
    if output.outcome is not Outcome.SERVED:
        head = str(output.outcome)
    else:
        head = "-" if output.tokens is None else str(output.tokens)
    return f"{head} {output.digest or '-'} {_name(output.text)}"


def _spelled(record: Record) -> str:
    outputs = "|".join(map(_spelled_output, record.outputs))
    return f"{outputs};{','.join(record.causes)}" if record.causes else outputs


def _case_line(family: str, request_key: str, records: dict[str, Record]) -> _Case:
    places: dict[str, list[str]] = defaultdict(list)
    for where, record in records.items():
        places[_spelled(record)].append(where)
    case = min(record.case for record in records.values())
    excuses = {where: record.excuse for where, record in records.items() if record.excuse}
    return _Case(family, case, request_key, {" ".join(each): spelled for spelled, each in places.items()}, excuses)


def _family_lines(baseline: Baseline, family: str, slots: list[Slot]) -> Iterator[_Line]:
    slots.sort(key=lambda slot: (slot.set_up, slot.place.routes, release_order(slot.place.release), slot))
    by_request: dict[str, dict[str, Record]] = defaultdict(dict)
    for slot in slots:
        where = _where(slot)
        yield _SetUp(family, where, baseline.slots[slot].facts, baseline.slots[slot].turn)
        for request_key, record in baseline.records[slot].items():
            by_request[request_key][where] = record
    outlines = {output.text for slot in slots for each in baseline.records[slot].values() for output in each.outputs}
    pieces = {outline: _PIECE.findall(outline) for outline in outlines}
    # By content, so that an edited text stands next to what it was.
    for text in sorted({piece for each in pieces.values() for piece in each}):
        yield _Text(family, text)
    cases = (_case_line(family, request_key, records) for request_key, records in by_request.items())
    yield from sorted(cases, key=lambda line: (line.case, line.request_key))
    for name, outline in sorted((_name(each), each) for each in outlines):
        yield _Outline(family, name, " ".join(map(_name, pieces[outline])))


def text_of(baseline: Baseline) -> str:
    by_family: dict[str, list[Slot]] = defaultdict(list)
    for slot in baseline.slots:
        if baseline.records[slot]:
            by_family[slot.place.family].append(slot)
    lines: list[_Line] = [_Format(FORMAT, _NOTE)]
    for family in sorted(by_family):
        lines += _family_lines(baseline, family, by_family[family])
    return msgspec.json.Encoder().encode_lines(lines).decode()


def _lines(path: Path) -> Iterator[tuple[int, _Line]]:
    # Not `splitlines`, which also splits at characters that JSON leaves in a string.
    for number, text in enumerate(read_text(path).split("\n"), 1):
        if text.startswith(_CONFLICT):
            raise InputError(path, number, "a merge conflict: keep either side, then run and accept again")
        try:
            line = _DECODER.decode(text) if text.strip() else None
        except msgspec.DecodeError as error:
            raise InputError(path, number, f"not a line of a baseline ({error}); restore the file") from None
        if isinstance(line, _Format) and line.number != FORMAT:
            raise InputError(path, number, f"this baseline has format {line.number}; upgrade route-parity to read it")
        if line:
            yield number, line


def _output(spelled: str, outlines: dict[str, str]) -> Output:
    """A merge may have lost an outline. It only explains, so the record holds without it."""
    head, digest, name = (each.removeprefix("-") for each in spelled.split(" "))
    if head.isalpha():
        return Output(Outcome(head), digest, None, outlines.get(name, ""))
    return Output(Outcome.SERVED, digest, int(head) if head else None, outlines.get(name, ""))


def read(path: Path) -> Baseline:
    lines = list(_lines(path))
    if not any(isinstance(line, _Format) for _, line in lines):
        raise InputError(path, None, "this is not a baseline; restore the file")
    baseline = Baseline()
    texts = {_name(line.text): line.text for _, line in lines if isinstance(line, _Text)}
    outlines = {}
    for _, line in lines:
        if isinstance(line, _SetUp):
            baseline.slots[_slot(line.family, line.where)] = SlotInfo(line.facts, line.turn)
        elif isinstance(line, _Outline) and all(name in texts for name in line.pieces.split()):
            outlines[line.name] = "".join(texts[name] for name in line.pieces.split())
    for number, line in lines:
        if isinstance(line, _Case):
            try:
                _add(baseline, line, outlines)
            except ValueError as error:
                raise InputError(path, number, str(error)) from None
    return baseline


def _add(baseline: Baseline, line: _Case, outlines: dict[str, str]) -> None:
    for places, spelled in line.records.items():
        found = _RECORD.fullmatch(spelled)
        if not found:
            raise ValueError("not a record of a baseline; restore the file")
        outputs = tuple(_output(each, outlines) for each in found["outputs"].split("|"))
        causes = tuple(found["causes"].split(",")) if found["causes"] else ()
        for where in places.split():
            slot, record = _slot(line.family, where), Record(line.case, outputs, causes, line.excuses.get(where))
            if slot not in baseline.slots:
                raise ValueError(f"no line gives the set-up {where} of {line.family}; restore the file")
            if baseline.records[slot].setdefault(line.request_key, record).outputs != outputs:
                raise ValueError(f"a second record of {line.case} on {where}: delete either, then run and accept again")
