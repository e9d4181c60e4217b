"""Bringing the baseline up to date with a report."""

import json
from collections import defaultdict
from collections.abc import Collection

from msgspec.structs import replace

from route_parity.core.cell import Cell, Verdict
from route_parity.core.keys import short_hash
from route_parity.core.report import RunInfo
from route_parity.gate import set_up
from route_parity.gate.baseline import Baseline, Excuse, Record, Slot, SlotInfo
from route_parity.gate.claims import marks_of
from route_parity.gate.place import place_of
from route_parity.gate.stale import hides_nothing

_OWN = "own-"


def is_mended(cell: Cell) -> bool:
    """The compared route has come to agree with a reference that stayed as it was."""
    departures = cell.changed.departures if cell.changed else ()
    return cell.verdict is Verdict.MATCH and all(each.routes == cell.routes[1:] for each in departures)


def _source(case: str) -> str:
    """The user's file that a recorded case came from, or nothing for a built-in one."""
    return case.partition("/")[0] if case.startswith(_OWN) else ""


class RecordsSeen:
    """Takes in cells that have been judged against the baseline, which stays as it is until `write`."""

    def __init__(self, baseline: Baseline, run: RunInfo, set_up_name: str, excuse: Excuse | None) -> None:
        """With no `excuse`, it leaves out the cells that need one."""
        self._baseline, self._set_up, self._excuse = baseline, set_up_name, excuse
        self._run = run
        # Two logs of one name, in different folders, give their cases the same ids.
        files = json.dumps([run.flags.get("requests"), run.flags.get("case_paths")])
        self._own = f"{_OWN}{short_hash(files, 4)}:"
        self._records: dict[Slot, dict[str, Record | None]] = defaultdict(dict)
        self._cleared: set[tuple[Slot, str]] = set()
        self._sources: dict[Slot, set[str]] = defaultdict(set)
        self._incomplete: set[Slot] = set()
        self.need_reason = 0
        self.changed_prompts = 0
        """Cells whose change no entry or excuse will stand behind."""

    def note(self, cell: Cell) -> None:
        slot = Slot(place_of(cell), self._set_up)
        needs_reason = cell.uncompared or (cell.changed is not None and not is_mended(cell))
        if needs_reason:
            self.need_reason += 1
            if cell.verdict in (Verdict.MATCH, Verdict.KNOWN):
                self.changed_prompts += 1
        if not cell.request_key or cell.verdict is Verdict.UNMEASURED or (needs_reason and self._excuse is None):
            self._incomplete.add(slot)
            return
        label = self._own + cell.case if cell.own else cell.case
        self._sources[slot].add(_source(label))
        self._records[slot].setdefault(cell.request_key, self._record(cell, slot, label) if cell.outputs else None)
        if hides_nothing(cell):
            self._cleared.add((slot, cell.request_key))

    def _record(self, cell: Cell, slot: Slot, label: str) -> Record:
        found = self._baseline.find(slot, cell.request_key)
        record = Record(found.record.case if found else label, cell.outputs, tuple(sorted(marks_of(cell))))
        if found and found.slot == slot and not cell.changed and not all(each.digest for each in cell.outputs):
            # A run that saw only counts must not make the record weaker.
            record = replace(record, outputs=found.record.outputs)
        if cell.verdict not in (Verdict.REFUSED, Verdict.UNSUPPORTED):
            return record
        if cell.uncompared or cell.changed:
            return replace(record, excuse=self._excuse)
        return replace(record, excuse=found.record.excuse if found else None)

    def write(self, entry_marks: Collection[str], gone_marks: Collection[str]) -> int:
        """Gives the number of records that are new or changed.

        A record keeps a cause that it no longer shows while that may only be hidden, or while its entry waits to
        be pruned. `entry_marks` are the causes that have entries, and `gone_marks` those that wait.
        """
        count = 0
        for slot, records in self._records.items():
            kept, before = self._baseline.records[slot], count
            for request_key, record in records.items():
                old = kept.pop(request_key, None)
                if record is not None:
                    lasting = gone_marks if (slot, request_key) in self._cleared else entry_marks
                    earlier = [each for each in old.causes if each in lasting] if old else []
                    kept[request_key] = replace(record, causes=tuple(sorted({*record.causes, *earlier})))
                if kept.get(request_key) != old:
                    count += 1
            self._describe(slot, has_changed=count > before)
        return count

    def _describe(self, slot: Slot, *, has_changed: bool) -> None:
        slots, run = self._baseline.slots, self._run
        info = slots.get(slot)
        facts = set_up.facts_of(run, slot.place)
        if info and "cases" in run.flags and run.scope.cases != run.scope.usual_cases:
            # The records that this run left out were made under the old facts.
            facts = info.facts
        turn = info.turn if info else 0
        if has_changed and slot.set_up != set_up.USUAL:
            turn = 1 + max((each.turn for other, each in slots.items() if other.place == slot.place), default=0)
        slots[slot] = SlotInfo(facts, turn)

    def prune(self) -> int:
        """Remove the records of requests that their files no longer hold. For a run that had all of each file."""
        count = 0
        for slot in self._records.keys() - self._incomplete:
            kept = self._baseline.records[slot]
            for request_key in kept.keys() - self._records[slot].keys():
                if _source(kept[request_key].case) in self._sources[slot]:
                    del kept[request_key]
                    count += 1
        return count
