"""`accept`: make the gate pass on what a report shows, and on nothing else."""

from dataclasses import dataclass
from datetime import date
from functools import partial
from pathlib import Path

from route_parity.core.cell import Verdict
from route_parity.core.errors import ParityError
from route_parity.core.known import Entry, mark
from route_parity.core.report import Report
from route_parity.gate import baseline_file
from route_parity.gate.baseline import Excuse
from route_parity.gate.known import known_in, parsed
from route_parity.gate.known_text import Revision, revised_text
from route_parity.gate.merge import gate_for
from route_parity.gate.new_entries import DriftSeen
from route_parity.gate.new_records import RecordsSeen
from route_parity.system.text import replacing
from route_parity.system.yaml import YamlFile


@dataclass(frozen=True)
class Accepted:
    added: list[Entry]
    tightened: list[Entry]
    pruned: list[Entry]
    stale: list[str]
    """What to say of the entries that `prune` would have removed."""
    baseline: Path | None
    """None if the report has nothing to record."""
    recorded: int
    forgotten: int


def accept(
    report: Report,
    path: Path,
    reason: str | None,
    *,
    link: str | None = None,
    expires: date | None = None,
    prune: bool = False,
) -> Accepted:
    """With `prune` and no reason, what needs a reason is left as it is."""
    if expires and expires < date.today():
        raise ParityError(f"--expires {expires} has already passed")
    reason = (reason or "").strip()
    file = YamlFile(path) if path.exists() else YamlFile(path, "known:\n")
    known, run = known_in(file), report.run
    gate = gate_for(report, known)
    drift = DriftSeen(gate.entries)
    records = RecordsSeen(known.baseline, run, gate.info.set_up, Excuse(reason, expires) if reason else None)
    for cell in map(gate.judge, report.cells):
        drift.note(cell)
        records.note(cell)
    new_entry = partial(
        Entry,
        seen_in=() if run.scope.cases == run.scope.usual_cases else run.scope.cases,
        seen_with=gate.info.set_up,
        reason=reason or "?",
        link=link,
        expires=expires,
    )
    added, tightened = drift.added(new_entry), drift.tightened()
    if not reason and not prune and (added or records.need_reason):
        raise ParityError("say why this is acceptable with --reason")
    if expires and reason and records.changed_prompts:
        raise ParityError(
            f"--expires cannot apply to the {records.changed_prompts:,} cells that differ from the baseline, since "
            "their new prompts replace the old for good. Accept without it, then add `expires` to the entries."
        )
    stale = gate.stale(run, report.errors)
    if not reason:
        added = []
    pruned = list(stale) if prune else []

    remaining = [each for each in (*known.entries, *added) if each not in pruned]
    entry_marks = {mark(each.cause, each.signature) for each in remaining}
    recorded = records.write(entry_marks, {mark(each.cause, each.signature) for each in stale} & entry_marks)
    had_every_case = "cases" not in run.flags and not report.errors and not report.counts[Verdict.UNMEASURED]
    forgotten = records.prune() if prune and had_every_case else 0

    baseline = baseline_file.beside(path) if known.baseline.slots else None
    baseline_name = baseline.name if baseline else parsed(file).baseline
    text = revised_text(file, Revision(added, tightened, pruned, baseline_name))
    # The baseline first: the other file must never name one that is not there.
    if baseline:
        with replacing(baseline) as out:
            out.write(baseline_file.text_of(known.baseline))
    if text != file.text or not path.exists():
        with replacing(path) as out:
            out.write(text)
    return Accepted(
        added, list(tightened), pruned, [] if prune else list(stale.values()), baseline, recorded, forgotten
    )
