"""Which known-drift entries have expired, or are for drift that is gone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import product

from route_parity.core.cell import UNEXPLAINED, Cell, Verdict
from route_parity.core.known import Entry, mark
from route_parity.core.reading import Outcome
from route_parity.core.report import GateInfo, RunInfo
from route_parity.gate.baseline import Baseline
from route_parity.gate.claims import Entries, marks_of
from route_parity.gate.place import Place, holds_at, place_of


def witness_counts(entries: Sequence[Entry], baseline: Baseline) -> tuple[int, ...]:
    """For each entry, how many of the baseline's records have shown its cause, under any set-up."""
    shown: dict[str, Counter[Place]] = defaultdict(Counter)
    for slot, _, record in baseline:
        for each in record.causes:
            shown[each][slot.place] += 1
    return tuple(
        sum(count for place, count in shown[mark(entry.cause, entry.signature)].items() if holds_at(entry, place))
        for entry in entries
    )


def _has_two_prompts(cell: Cell) -> bool:
    if cell.outputs:
        return all(output.outcome is Outcome.SERVED and output.digest for output in cell.outputs)
    return cell.verdict is Verdict.MATCH or bool(cell.evidence and cell.evidence.edits)


def hides_nothing(cell: Cell) -> bool:
    """Whether the causes that a recorded cell no longer shows are really gone from it."""
    shown, recorded = marks_of(cell), set(cell.recorded_causes or ())
    if shown == recorded:
        return cell.verdict is not Verdict.UNMEASURED
    # A new cause can hide an old one, as dropping the tools hides every change to them.
    return _has_two_prompts(cell) and shown < recorded and UNEXPLAINED not in cell.causes


class Staleness:
    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._verdicts: dict[Place, set[Verdict]] = defaultdict(set)
        self._unclear: set[Place] = set()
        """They have a cell with no record, which any drift could hide in."""
        self._cleared: dict[str, set[tuple[Place, str]]] = defaultdict(set)
        """For each cause, the requests that have shown it and that hide nothing now."""

    def note(self, cell: Cell) -> None:
        """Take in a cell that has been judged."""
        place = place_of(cell)
        self._verdicts[place].add(cell.verdict)
        if cell.recorded_causes is not None:
            for each in cell.recorded_causes if hides_nothing(cell) else ():
                self._cleared[each].add((place, cell.request_key))
        elif cell.verdict is Verdict.UNSUPPORTED:
            if cell.own and cell.outputs:
                self._unclear.add(place)
        elif cell.verdict is Verdict.DRIFT or not _has_two_prompts(cell):
            self._unclear.add(place)

    def stale(self, run: RunInfo, info: GateInfo, errors: Sequence[str]) -> dict[Entry, str]:
        """The entries that the cells so far show to have expired or to be gone, and what to say of each."""
        found = {}
        entries = self._entries
        for entry, witnesses in zip(entries.all, info.witnesses or [0] * len(entries.all), strict=True):
            places = [place for place in self._verdicts if holds_at(entry, place)]
            covered = (
                bool(places) and not errors and entry.seen_with == info.set_up and self._covers(entry, places, run)
            )
            if entry.expired(entries.today) and (covered or entry in entries.used):
                found[entry] = f"Known drift {entry} expired on {entry.expires}: extend it or remove it."
            elif covered and entry not in entries.used and self._is_gone(entry, places, witnesses, run):
                found[entry] = f"Known drift {entry} is gone: remove it, or run `accept --prune`."
        return found

    def _covers(self, entry: Entry, places: list[Place], run: RunInfo) -> bool:
        scope = run.scope
        verdicts = {verdict for place in places for verdict in self._verdicts[place]}
        if run.shard or verdicts & {Verdict.UNMEASURED, Verdict.SAME_COUNT} or verdicts == {Verdict.UNSUPPORTED}:
            return False
        families = scope.usual_families if "*" in entry.families else entry.families
        releases = {release for release in scope.usual_releases if entry.has_release(release)}
        releases |= set(entry.named_releases)
        return (
            set(families) <= set(scope.families)
            and set(product(families, releases)) <= {(place.family, place.release) for place in places}
            and _has_cases(scope.cases, entry.seen_in or scope.usual_cases)
        )

    def _is_gone(self, entry: Entry, places: list[Place], witnesses: int, run: RunInfo) -> bool:
        if self._unclear.intersection(places):
            return False
        if witnesses == 0:
            # A log holds other requests each night, so only the ones that showed the drift can show that it is gone.
            return not any(each.startswith("requests:") for each in entry.seen_in or run.scope.usual_cases)
        cleared = self._cleared[mark(entry.cause, entry.signature)]
        return sum(place in places for place, _ in cleared) == witnesses


def _has_cases(run: Sequence[str], needed: Iterable[str]) -> bool:
    return all(each in run or ("*" in run and not each.startswith(("requests:", "path:"))) for each in needed)
