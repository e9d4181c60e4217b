"""Holding a cell against the baseline."""

from collections.abc import Callable, Sequence
from datetime import date

from msgspec.structs import replace

from route_parity.checks.prompt.complaints import is_crash
from route_parity.core.cell import BaselineChange, Cell, Departure, Output, Verdict
from route_parity.core.reading import Outcome
from route_parity.core.report import RunInfo
from route_parity.gate import set_up
from route_parity.gate.baseline import Baseline, Found, Slot, of_same_pair, of_same_route
from route_parity.gate.departures import departures
from route_parity.gate.place import place_of

_NOT_COMPARED = (Verdict.REFUSED, Verdict.UNSUPPORTED)


def _outputs(cell: Cell) -> tuple[Output, Output]:
    if cell.outputs:
        return cell.output_pair
    # The release or the route serves nothing of this family.
    unsupported = Output(Outcome.UNSUPPORTED, "", None, cell.note)
    return unsupported, unsupported


def _departures(cell: Cell, recorded: Sequence[Output | None]) -> tuple[Departure, ...]:
    found: dict[str, Departure] = {}
    for route, old, new in zip(cell.routes, (recorded[0], recorded[-1]), _outputs(cell), strict=True):
        for departure in departures(old, new) if old else ():
            first = found.get(departure.key, departure)
            found[departure.key] = replace(first, routes=(*first.routes, route))
    return tuple(found.values())


def _speaks_for(found: Found, slot: Slot, cell: Cell) -> bool:
    """Whether a record from another release or set-up says what this cell should be."""
    if found.slot == slot:
        return True
    recorded = found.record.outputs
    if Outcome.UNSUPPORTED in (recorded[0].outcome, _outputs(cell)[0].outcome):
        # Each engine and release has limits of its own.
        return recorded[0].outcome is _outputs(cell)[0].outcome
    if found.slot.place == slot.place:
        return True
    # Where one route changes with the release, a cause judges that. No cause shows that both have.
    changed = [old.differs_from(new) for old, new in zip((recorded[0], recorded[-1]), _outputs(cell), strict=True)]
    return all(changed) or not any(changed)


class Snapshots:
    def __init__(self, baseline: Baseline, set_up_name: str, run: Callable[[], RunInfo], today: date) -> None:
        """`run` is called only once a cell has changed, and so once its servers have started."""
        self._baseline, self._set_up, self._run, self._today = baseline, set_up_name, run, today
        self._moved: dict[tuple[Slot, Slot], tuple[str, ...]] = {}

    def judge(self, cell: Cell) -> Cell:
        if cell.verdict is Verdict.UNMEASURED or not cell.request_key:
            return cell
        slot = Slot(place_of(cell), self._set_up)
        records = self._baseline.find_all(slot, cell.request_key)
        nearest = of_same_pair(records, slot)
        found = nearest if nearest and _speaks_for(nearest, slot, cell) else None
        if found:
            changed = self._change(cell, slot, found.slot, found.record.outputs)
        else:
            changed = self._by_route(cell, slot, records)
        cell = replace(
            cell, recorded_causes=found.record.causes if found and found.slot == slot else None, changed=changed
        )
        if cell.verdict not in _NOT_COMPARED:
            return cell
        if found is None and not cell.changed:
            return replace(cell, accepted=(), uncompared=self._must_be_accepted(cell, slot, nearest))
        excuse = found.record.excuse if found else None
        if cell.changed or excuse is None:
            return replace(cell, accepted=(), uncompared=False)
        expired = excuse.expires is not None and excuse.expires < self._today
        return replace(cell, accepted=() if expired else (excuse.reason,), uncompared=expired)

    def _change(
        self, cell: Cell, slot: Slot, recorded_in: Slot, recorded: Sequence[Output | None]
    ) -> BaselineChange | None:
        changes = _departures(cell, recorded)
        return BaselineChange(self._what_moved(recorded_in, slot), changes) if changes else None

    def _by_route(self, cell: Cell, slot: Slot, records: Sequence[Found]) -> BaselineChange | None:
        """For a pair of routes with no record. Either may have been recorded beside another."""
        if not records or cell.verdict is Verdict.UNSUPPORTED:
            return None
        found = [of_same_route(records, slot, side) for side in (0, 1)]
        usable = [each if each and each[1].outcome is not Outcome.UNSUPPORTED else None for each in found]
        first = next(filter(None, usable), None)
        if first is None:
            return self._if_never_seen(cell, slot, records)
        return self._change(cell, slot, first[0], [each[1] if each else None for each in usable])

    def _if_never_seen(self, cell: Cell, slot: Slot, records: Sequence[Found]) -> BaselineChange | None:
        """For routes with no record of their own: one of them must give what some route has given."""
        seen = [(each.slot, output) for each in records for output in each.record.outputs]
        prompts = [(where, output) for where, output in seen if output.outcome is Outcome.SERVED]
        for new in cell.outputs:
            # Each route words a refusal in its own way.
            if any(new.outcome is old.outcome is Outcome.REFUSED or not old.differs_from(new) for _, old in seen):
                return None
        return self._change(cell, slot, prompts[0][0], [prompts[0][1]]) if prompts else None

    def lacks(self, family: str) -> bool:
        """Whether there is a baseline, and it knows nothing of this family."""
        return bool(self._baseline.slots) and not self._baseline.has_family(family)

    def _must_be_accepted(self, cell: Cell, slot: Slot, on_another_release: Found | None) -> bool:
        """For a cell with no record, whose prompts were not compared."""
        if not cell.outputs:
            return False
        if cell.own or any(is_crash(output.text) for output in cell.outputs):
            return True
        # Some built-in cases are there to be refused, and a baseline says which.
        if cell.verdict is not Verdict.REFUSED or not self._baseline.has_pair_of(slot):
            return False
        recorded = on_another_release.record.outputs if on_another_release else ()
        return {output.outcome for output in recorded} != {Outcome.REFUSED}

    def _what_moved(self, recorded: Slot, slot: Slot) -> tuple[str, ...]:
        if (recorded, slot) not in self._moved:
            facts = set_up.facts_of(self._run(), slot.place)
            self._moved[recorded, slot] = set_up.moved(self._baseline.slots[recorded].facts, facts)
        return self._moved[recorded, slot]
