"""A report as it may be posted: with none of the text of the user's own requests."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace as replace_fields

from msgspec.structs import replace

from route_parity.core.cell import Cell, Evidence, Output, Verdict
from route_parity.core.reading import Outcome
from route_parity.core.report import Report
from route_parity.core.vocabulary import API_WORDS
from route_parity.reporting.per_report import once_per_report

LABEL = "The text of your own requests is left out here. report.html and report.json have it."
# After these, a note may quote a reply, a server's log or a prompt's ids.
_QUOTING = re.compile(r"(?:(HTTP \d{3})|\n|, but from token|(?<=sent again):).*", re.DOTALL)
_LINE_OF_A_FILE = re.compile(r".*?:\d+(?=: )")


def _path(path: str) -> str:
    """The path, cut at the first key that is the user's."""
    root, *steps = path.split(".")
    kept = [root]
    for step in steps:
        if re.sub(r"(\[\d+\])+$", "", step) not in API_WORDS:
            return ".".join([*kept, "*"])
        kept.append(step)
    return path


def _refusal(message: str | None, output: Output | None) -> str | None:
    if message is None:
        return None
    return output.text if output and output.outcome is Outcome.REFUSED else "(left out)"


def _evidence(cell: Cell, evidence: Evidence) -> Evidence:
    reference, other = cell.output_pair if cell.outputs else (None, None)
    return Evidence("", refusals=(_refusal(evidence.refusals[0], reference), _refusal(evidence.refusals[1], other)))


def _cell(cell: Cell) -> Cell:
    # A cell that was stored without its request's key does not say whose the request is.
    is_built_in = bool(cell.request_key) and not cell.own
    if is_built_in and cell.verdict is not Verdict.UNMEASURED:
        return cell
    if cell.verdict is Verdict.UNSUPPORTED and cell.outputs:
        note = cell.outputs[0].text
    else:
        note = _QUOTING.sub(r"\1", cell.note)
    return replace(
        cell,
        note=note,
        proofs=tuple(replace(each, paths=tuple(dict.fromkeys(map(_path, each.paths)))) for each in cell.proofs),
        new_forms=tuple(dict.fromkeys(f"{each.partition(':')[0]}: (left out)" for each in cell.new_forms)),
        evidence=_evidence(cell, cell.evidence) if cell.evidence else None,
        answers=replace(cell.answers, texts=("", "")) if cell.answers else None,
    )


def _error(error: str) -> str:
    """An error about a line of a file may quote that line, so only its place is kept."""
    place = _LINE_OF_A_FILE.match(error)
    return f"{place[0]}: this entry cannot be read" if place else error


class _Cells(Collection[Cell]):
    def __init__(self, cells: Collection[Cell]) -> None:
        self._cells = cells

    def __iter__(self) -> Iterator[Cell]:
        return map(_cell, self._cells)

    def __len__(self) -> int:
        return len(self._cells)

    def __contains__(self, cell: object) -> bool:
        return any(cell == each for each in self)


@once_per_report
def _without_own_text(report: Report) -> Report:
    run = replace(report.run, labels=(*report.run.labels, LABEL))
    return replace_fields(report, run=run, cells=_Cells(report.cells), errors=tuple(map(_error, report.errors)))


def for_posting(report: Report) -> Report:
    has_own = any(each.startswith(("requests:", "path:")) for each in report.run.scope.cases)
    return _without_own_text(report) if has_own else report
