"""What a reader wants of many cells, gathered in one walk and in bounded memory."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from route_parity.core.cell import CHANGED, UNEXPLAINED, Cell, Departure, Evidence, Verdict
from route_parity.core.known import mark
from route_parity.core.labels import release_order
from route_parity.core.report import Report
from route_parity.reporting import excerpt, visible, wording
from route_parity.reporting.per_report import once_per_report

# Every cell can have a signature or a note of its own. Past this many groups, cells are only counted.
GROUPS = 500
_UNREAD = (Verdict.UNMEASURED, Verdict.SAME_COUNT)


class Row(NamedTuple):
    """A line of the grid."""

    family: str
    route: str


class Example(NamedTuple):
    cell: Cell
    """Without its request and prompt, which may be huge."""
    changes: excerpt.Excerpt
    rank: tuple[int, ...]


@dataclass
class Group:
    """Cells that have something in common."""

    verdicts: Counter[str] = field(default_factory=Counter)
    releases: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    rows: set[tuple[str, str]] = field(default_factory=set)

    def add(self, cell: Cell, counted_as: str) -> None:
        self.verdicts[counted_as] += 1
        self.releases[cell.release][counted_as] += 1
        self.rows.add((cell.family, cell.routes[1]))


@dataclass(kw_only=True)
class NotCompared(Group):
    note: str
    example_id: str


@dataclass(kw_only=True)
class Finding(Group):
    """The cells that share a cause or, if they have none, a signature."""

    cause: str
    signature: str | None
    example: Example
    costs: set[int] = field(default_factory=set)
    stand_in: bool = False
    answers: Counter[bool] = field(default_factory=Counter)
    """Repeatable outputs, by whether they part."""

    @property
    def name(self) -> str:
        return visible.line(mark(self.cause, self.signature))

    @property
    def is_new(self) -> bool:
        return Verdict.DRIFT in self.verdicts

    @property
    def cost(self) -> str:
        if not self.costs:
            return ""
        ends = dict.fromkeys(map(wording.signed, (min(self.costs), max(self.costs))))
        return f"{' to '.join(ends)} {wording.token_unit(self.stand_in)}"

    @property
    def paths(self) -> list[str]:
        """The example's paths, with those that differ only in an index said once."""
        proofs = (proof for proof in self.example.cell.proofs if proof.cause == self.cause)
        paths = [path for proof in proofs for path in proof.paths]
        if len(paths) == 1:
            return paths
        return list(dict.fromkeys(re.sub(r"\[\d+\]", "[*]", path) for path in paths))

    def facts(self) -> Iterator[excerpt.Fact]:
        """What to say beside the example's changes."""
        cell = self.example.cell
        yield from excerpt.observations(cell)
        if not self.example.changes.hunks and None not in cell.prompt_tokens:
            yield "tokens", wording.token_counts(cell)
        if others := [cause for cause in cell.causes if cause != self.cause]:
            yield "with", f"{wording.some(others, 5)}, also in this example"
        if self.answers:
            yield (
                "answer",
                f"changes in {self.answers[True]:,} of {wording.plural(self.answers.total(), 'cell')}",
            )
        for reason in cell.accepted[:3]:
            yield "accepted", visible.line(reason)

    def urgency(self) -> tuple[bool, bool, int]:
        cells = self.verdicts[Verdict.DRIFT] or self.verdicts[Verdict.KNOWN]
        return not self.is_new, self.cause == UNEXPLAINED, -cells


@dataclass(kw_only=True)
class BaselineEdit(Group):
    """The cells that depart from the baseline by one and the same edit."""

    departure: Departure
    example_id: str
    repro: str
    refusals: list[excerpt.Fact]
    """The example's, in full, where the edit is about a refusal."""
    routes: dict[str, None] = field(default_factory=dict)
    moved: dict[str, None] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{wording.plural(self.verdicts.total(), 'cell')}, on {wording.some(list(self.routes), 3)}"

    @property
    def hunk(self) -> excerpt.Hunk:
        return excerpt.departure_hunk(self.departure)


class Change(NamedTuple):
    """One way in which cells differ from an earlier run."""

    kind: str
    ids: tuple[str, ...]
    causes: Counter[str]

    @property
    def summary(self) -> str:
        causes = wording.some([cause for cause, _ in self.causes.most_common()], 4)
        return f"{len(self.ids):,} {self.kind}" + (f" ({causes})" if causes else "")


def _example(cell: Cell, rank: tuple[int, ...]) -> Example:
    evidence = cell.evidence and Evidence(request="", refusals=cell.evidence.refusals)
    return Example(replace(cell, evidence=evidence), excerpt.changes(cell, excerpt.SMALL), rank)


def _rank(cell: Cell) -> tuple[int, ...]:
    """Lowest for the best example: new, certain, with one cause, a difference to look at, and small."""
    evidence = cell.evidence or Evidence(request="")
    edits = len(evidence.edits)
    doubtful = any(proof.lookalikes for proof in cell.proofs)
    return cell.verdict is Verdict.KNOWN, doubtful, len(cell.causes), not edits, edits, len(evidence.request)


class Digest:
    def __init__(self, report: Report) -> None:
        self.several_routes = len(report.run.routes) > 2
        self._findings: dict[tuple[str, str | None], Finding] = {}
        self._signatures: Counter[str] = Counter()
        self._notes: dict[tuple[str, str], NotCompared] = {}
        self._edits: dict[str, BaselineEdit] = {}
        self._compared_nothing = report.compared_nothing
        self.grid: defaultdict[tuple[str, str, str], Counter[str]] = defaultdict(Counter)
        """By family, route and release."""
        self.ungrouped: Counter[str] = Counter()
        self._answers: Counter[str] = Counter()
        self.parted: Cell | None = None
        """The first cell whose outputs part."""
        kinds = ("new", "fixed", "changed", "missing") if report.changes else ()
        self.changes = [Change(kind, ids, Counter()) for kind in kinds if (ids := getattr(report.changes, kind))]
        self.change_of = {cell_id: change for change in self.changes for cell_id in change.ids}
        for cell in report.cells:
            self._add(cell)

    def _add(self, cell: Cell) -> None:
        self.grid[cell.family, cell.routes[1], cell.release][cell.standing] += 1
        if change := self.change_of.get(cell.id):
            change.causes.update(cell.causes)
        if cell.answers:
            self._add_answers(cell, cell.answers.repeatable, cell.answers.part_at is not None)
        if self._needs_a_note(cell):
            self._add_note(cell)
        if cell.changed:
            for departure in cell.changed.departures:
                self._add_edit(cell, departure, cell.changed.moved)
        if cell.drifts:
            for cause in cell.causes or (UNEXPLAINED,):
                # An accepted cause is no news, even in a cell that fails for another.
                seen = replace(cell, verdict=Verdict.KNOWN) if cause in cell.known_causes else cell
                self._add_cause(seen, cause, _rank(seen))

    def _add_answers(self, cell: Cell, repeatable: bool, part: bool) -> None:
        self._answers["unrepeatable" if not repeatable else "parted" if part else "same"] += 1
        if repeatable and part and self.parted is None:
            self.parted = cell

    def _needs_a_note(self, cell: Cell) -> bool:
        if cell.verdict in _UNREAD:
            return True
        if cell.verdict not in (Verdict.REFUSED, Verdict.UNSUPPORTED) or cell.changed:
            return False
        # Some built-in cases are there to be refused. Once a baseline records that, it is no news.
        unrecorded_refusal = cell.verdict is Verdict.REFUSED and cell.recorded_causes is None
        return cell.own or cell.uncompared or unrecorded_refusal or self._compared_nothing

    def _add_note(self, cell: Cell) -> None:
        note = "\n".join(visible.message(excerpt.why_not_compared(cell), 1000))
        # An output has the message without the request's text, which is the same for many cells.
        in_general = "\n".join(output.text for output in cell.outputs) if cell.verdict is Verdict.REFUSED else ""
        key = cell.standing, in_general or note
        if key not in self._notes:
            if len(self._notes) == GROUPS:
                self.ungrouped[cell.standing] += 1
                return
            self._notes[key] = NotCompared(note=note, example_id=cell.id)
        self._notes[key].add(cell, cell.standing)

    def _add_edit(self, cell: Cell, departure: Departure, moved: tuple[str, ...]) -> None:
        if departure.key not in self._edits:
            if len(self._edits) == GROUPS:
                self.ungrouped[CHANGED] += 1
                return
            refusals = list(excerpt.refusals(cell)) if departure.new.startswith(Verdict.REFUSED) else []
            self._edits[departure.key] = BaselineEdit(
                departure=departure, example_id=cell.id, repro=cell.repro, refusals=refusals
            )
        edit = self._edits[departure.key]
        edit.add(cell, CHANGED)
        edit.routes |= dict.fromkeys(departure.routes)
        edit.moved |= dict.fromkeys(moved)

    def _add_cause(self, cell: Cell, cause: str, rank: tuple[int, ...]) -> None:
        signature = cell.signature if cause == UNEXPLAINED else None
        finding = self._findings.get((cause, signature))
        if finding is None:
            if signature and self._signatures[cell.verdict] == GROUPS:
                self.ungrouped[cell.verdict] += 1
                return
            self._signatures[cell.verdict] += bool(signature)
            finding = Finding(cause=cause, signature=signature, example=_example(cell, rank))
            self._findings[cause, signature] = finding
        elif rank < finding.example.rank:
            finding.example = _example(cell, rank)
        finding.add(cell, cell.verdict)
        cost = cell.token_delta if cause == UNEXPLAINED else None
        for proof in cell.proofs:
            if proof.cause == cause:
                cost = proof.tokens
        if cost is not None:
            finding.costs.add(cost)
            finding.stand_in |= cell.stand_in
        if cell.answers and cell.answers.repeatable:
            finding.answers[cell.answers.part_at is not None] += 1

    @property
    def findings(self) -> list[Finding]:
        """New drift first."""
        return sorted(self._findings.values(), key=Finding.urgency)

    @property
    def edits(self) -> list[BaselineEdit]:
        """The commonest first."""
        return sorted(self._edits.values(), key=lambda edit: -edit.verdicts.total())

    @property
    def notes(self) -> list[tuple[str, NotCompared]]:
        """Cells whose prompts were not compared, by the reason. Those that fail first, then the commonest."""

        def urgency(item: tuple[tuple[str, str], Group]) -> tuple[bool, int]:
            (standing, _), group = item
            return standing not in wording.ALARMING, -group.verdicts.total()

        return [(group.note, group) for _, group in sorted(self._notes.items(), key=urgency)]

    @property
    def answers(self) -> str:
        if not self._answers:
            return ""
        parted, same, unrepeatable = (self._answers[kind] for kind in ("parted", "same", "unrepeatable"))
        said = f"The greedy outputs differ in {parted:,} of {wording.plural(parted + same, 'cell')}."
        if unrepeatable:
            said += f" In {unrepeatable:,} more, a route did not repeat its own output, so they show nothing."
        return said

    @property
    def rows(self) -> list[Row]:
        return list(dict.fromkeys(Row(family, route) for family, route, _ in self.grid))

    @property
    def releases(self) -> list[str]:
        """Oldest first."""
        releases = dict.fromkeys(release for _, _, release in self.grid)
        return sorted(releases, key=release_order)

    def label(self, row: Row) -> str:
        return visible.line(f"{row.family} ({row.route})" if self.several_routes else row.family)

    def counts(self, row: Row, release: str) -> Counter[str]:
        return self.grid.get((*row, release), Counter())

    def glance(self, row: Row, release: str) -> list[tuple[str, int]]:
        """What to show of one square of the grid: all that needs a look, or else the best that it has."""
        counts = self.counts(row, release)
        present = [(verdict, counts[verdict]) for verdict in wording.WORST_FIRST if counts[verdict]]
        return [item for item in present if item[0] in (*wording.ALARMING, Verdict.KNOWN)] or present[:1]

    def clears(self, finding: Finding, release: str) -> bool:
        """Whether a release was looked at closely enough to say that it does not have this drift."""
        counts = sum((self.counts(Row(*row), release) for row in finding.rows), Counter[str]())
        compared = counts.keys() & {CHANGED, Verdict.MATCH, Verdict.DRIFT, Verdict.KNOWN}
        return bool(compared) and counts.keys().isdisjoint(_UNREAD) and release not in finding.releases

    def reach(self, group: Group, limit: int) -> str:
        """The families, releases and routes of a group, naming up to `limit` of each."""

        def among(names: list[str], present: set[str], nouns: str) -> str:
            chosen = [name for name in dict.fromkeys(names) if name in present]
            if len(chosen) > 1 and len(chosen) == len(set(names)):
                return f"all {nouns}"
            return wording.some(chosen, limit) if len(chosen) <= limit else f"{len(chosen)} {nouns}"

        families, routes = ([row[i] for row in self.rows] for i in (0, 1))
        said = among(families, {family for family, _ in group.rows}, "families")
        said += f" on {among(self.releases, set(group.releases), 'releases')}"
        if self.several_routes:
            said += f" by {among(routes, {route for _, route in group.rows}, 'routes')}"
        return said

    def rest(self, findings: list[Finding], notes: list[tuple[str, NotCompared]], edits: list[BaselineEdit]) -> str:
        """Own up to the groups that a format has no room for, and to the cells that are in no group."""
        parts = []
        if findings:
            new = sum(finding.is_new for finding in findings)
            parts.append(f"{wording.plural(len(findings), 'more finding')} ({new:,} new)")
        if edits:
            parts.append(f"{wording.plural(len(edits), 'more edit')} since the baseline")
        if notes:
            parts.append(f"{wording.plural(len(notes), 'more reason')} for cells not compared")
        if self.ungrouped:
            parts.append(f"cells too varied to group ({wording.tally(self.ungrouped)})")
        return f"Not shown: {'; '.join(parts)}. report.json has every cell." if parts else ""


@once_per_report
def digest_of(report: Report) -> Digest:
    """All formats share it, and so share one walk."""
    return Digest(report)
