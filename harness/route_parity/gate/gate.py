"""The gate: whether each cell is within what was accepted, and what else fails the run."""

import shlex
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace as replace_fields
from datetime import date

from msgspec.structs import replace

from route_parity.core.cell import CHANGED, UNCOMPARED, Cell, Verdict
from route_parity.core.known import Entry
from route_parity.core.report import THIS_REPORT, GateInfo, Report, RunInfo
from route_parity.gate.claims import Choice, Entries, choices_of
from route_parity.gate.known import Known
from route_parity.gate.place import Place, place_of
from route_parity.gate.snapshot import Snapshots
from route_parity.gate.stale import Staleness, witness_counts

_MOST_NAMED = 6
_NO_RECORDS = "The baseline has no record of"


class Gate:
    """Judges cells one at a time, and remembers what it needs to judge the run afterwards."""

    def __init__(
        self, entries: Sequence[Entry], path: str, info: GateInfo, today: date, snapshots: Snapshots | None = None
    ) -> None:
        """`path` is the entries' file. Without `snapshots`, each cell has been held against the baseline already."""
        self.entries, self.info = Entries(entries, today), info
        self._path, self._snapshots = path, snapshots
        self._staleness = Staleness(self.entries)
        self._standings: Counter[str] = Counter()
        self._lacking_forms: set[str] = set()
        self._needs_reason = False

    @classmethod
    def of(cls, known: Known, set_up: str, run: Callable[[], RunInfo]) -> "Gate":
        info, today = GateInfo(set_up, witness_counts(known.entries, known.baseline)), date.today()
        return cls(known.entries, known.path, info, today, Snapshots(known.baseline, set_up, run, today))

    def judge(self, cell: Cell) -> Cell:
        if self._snapshots:
            cell = self._snapshots.judge(cell)
        if cell.drifts:
            cell = self._by_cause(cell)
        self._staleness.note(cell)
        self._standings[CHANGED if cell.changed else cell.standing] += 1
        return cell

    def _by_cause(self, cell: Cell) -> Cell:
        place = place_of(cell)
        answers = [(choice, self.entries.accepting(choice, place)) for choice in choices_of(cell)]
        open_choices = [choice for choice, entries in answers if entries is None]
        if not open_choices:
            reasons = dict.fromkeys(entry.reason for _, entries in answers for entry in entries or ())
            return replace(cell, verdict=Verdict.KNOWN, accepted=tuple(reasons), known_causes=(), new_forms=())
        for choice in open_choices:
            self._note_open(choice, place)
        open_causes = {choice[0].cause for choice in open_choices}
        return replace(
            cell,
            verdict=Verdict.DRIFT,
            accepted=(),
            known_causes=tuple(cause for cause in cell.causes if cause not in open_causes),
            new_forms=tuple(form for choice in open_choices for form in self._new_forms(choice, place)),
        )

    def _new_forms(self, choice: Choice, place: Place) -> list[str]:
        """Only of a cause that is accepted in other forms: else the cause itself is the news."""
        claim = choice[0]
        if not any(entry.forms for entry in self.entries.about(claim, place)):
            return []
        return [f"{claim.cause}: {form}" for form in claim.forms if not self.entries.accepting_form(claim, form, place)]

    def _note_open(self, choice: Choice, place: Place) -> None:
        if self.entries.without_forms(choice[0], place):
            self._lacking_forms.add(choice[0].cause)
        else:
            self._needs_reason = True

    def stale(self, run: RunInfo, errors: Sequence[str]) -> dict[Entry, str]:
        return self._staleness.stale(run, self.info, errors)

    def concluded(self, report: Report) -> Report:
        """The report of the cells that were judged, with what the gate holds against it in place of what it had."""
        own = (*self._about_cells(), *self.stale(report.run, report.errors).values())
        others = (each for each in report.failures if each not in report.stale)
        if self._snapshots:
            labels = [each for each in report.run.labels if not each.startswith(_NO_RECORDS)]
            if unrecorded := list(filter(self._snapshots.lacks, report.run.scope.families)):
                labels.append(f"{_NO_RECORDS} {', '.join(unrecorded)}, so those cells are judged by cause alone.")
            report = replace_fields(report, run=replace(report.run, labels=tuple(labels)))
        return replace_fields(report, failures=(*others, *own), stale=own, gate=self.info)

    def _about_cells(self) -> list[str]:
        changed, uncompared = self._standings[CHANGED], self._standings[UNCOMPARED]
        command = shlex.join(["route-parity", "accept", THIS_REPORT, "--known", self._path or "known-drift.yaml"])
        if changed or uncompared or self._needs_reason:
            command += " --reason TEXT"
        found = []
        if changed:
            found.append(f"Cells that differ from the baseline: {changed:,}. If that is meant, run `{command}`.")
        if uncompared:
            found.append(f"Cells that were not compared: {uncompared:,}. To pass without them, run `{command}`.")
        if causes := sorted(self._lacking_forms):
            named = ", ".join(causes[:_MOST_NAMED]) + (" and more" if causes[_MOST_NAMED:] else "")
            found.append(
                f"Known drift is accepted in the forms that its entry lists, and those for {named} list none. "
                f"If this run's servers are healthy, `{command}` adds the forms that it saw."
            )
        return found
