"""Working on stored reports: merging them, judging them again, and comparing two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import product
from typing import NamedTuple

from msgspec import structs

from route_parity.core.cell import Cell, Output, Verdict
from route_parity.core.errors import ParityError
from route_parity.core.labels import is_name, release_order
from route_parity.core.report import BuildKind, Changes, GateInfo, Report, RunInfo
from route_parity.gate import set_up
from route_parity.gate.gate import Gate
from route_parity.gate.known import Known
from route_parity.system.disk_list import DiskList


def _judged(report: Report, gate: Gate) -> Report:
    run = structs.replace(report.run, known=gate.entries.all)
    return gate.concluded(replace(report, run=run, cells=DiskList.of(Cell, map(gate.judge, report.cells))))


def gate_for(report: Report, known: Known) -> Gate:
    """To judge a stored report today."""
    return Gate.of(known, _gate_info(report).set_up, lambda: report.run)


def judged_again(report: Report, known: Known) -> Report:
    return _judged(report, gate_for(report, known))


def _judged_whole(report: Report, info: GateInfo) -> Report:
    """A merged report, under its own known drift and as of its own day."""
    day = datetime.fromisoformat(report.run.started).astimezone().date()
    return _judged(report, Gate(report.run.known, report.run.flags.get("known", ""), info, day))


def _check_same_code(runs: Sequence[RunInfo]) -> None:
    """A checkout keeps its label from commit to commit. A release's files differ only by the Python they are for."""
    hashes: dict[str, str] = {}
    for run in runs:
        for label, build in run.builds.items():
            if build.kind is not BuildKind.RELEASE and hashes.setdefault(label, build.sha256) != build.sha256:
                raise ParityError(f"these reports are not parts of one run: they differ in the code of {label}")


def _check_belong_together(runs: Sequence[RunInfo]) -> None:
    def shared(run: RunInfo) -> dict[str, object]:
        ours = ("known", "releases", "families") if run.shard is None else ("known",)
        return {
            "routes": run.routes,
            "engine": run.engine,
            "cases": (run.scope.cases, run.scope.cases_sha256),
            "known drift": run.known,
            "number of shards": run.shard and run.shard.count,
            "matrix": run.shard and (run.releases, run.scope.families),
            "settings": {name: value for name, value in run.flags.items() if name not in ours},
            "version of route-parity": run.versions.get("route-parity"),
        }

    for run in runs[1:]:
        if differing := [name for name, value in shared(run).items() if value != shared(runs[0])[name]]:
            raise ParityError(f"these reports are not parts of one run: they differ in {', '.join(differing)}")
    _check_same_code(runs)
    if runs[0].shard:
        present = Counter(run.shard.index for run in runs if run.shard)
        count = runs[0].shard.count
        if repeated := [index for index, times in present.items() if times > 1]:
            raise ParityError(f"shard {repeated[0]}/{count} was given twice")
        if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in present]:
            raise ParityError(f"missing shard {', '.join(missing)}: a part of a run does not judge the whole")


def _gate_info(report: Report) -> GateInfo:
    # A report that does not name its set-up may have had any flags, so it is not taken for the usual one.
    return report.gate or GateInfo(set_up.name_of(report.run.flags))


def _merged_cells(reports: Sequence[Report], families: list[str], releases: list[str]) -> DiskList[Cell]:
    """In the order of one whole run."""
    sections = {slot: number for number, slot in enumerate(product(families, releases))}
    cells = DiskList(Cell)
    owners: dict[tuple[str, str], Report] = {}
    for report in reports:
        slot = ("", "")
        for cell in report.cells:
            if owners.setdefault((cell.family, cell.release), report) is not report:
                raise ParityError(f"two reports both have {cell.family} on {cell.release}")
            # A case's cells stay together, though its routes may run different releases. The first places them.
            if cell.family != slot[0] or cell.routes[1] == report.run.routes[1]:
                slot = (cell.family, cell.release)
            cells.append(cell, sections[slot])
    return cells


def merged(reports: Sequence[Report]) -> Report:
    """All the shards of a run, or runs that differ only in families and releases."""
    runs = [report.run for report in reports]
    _check_belong_together(runs)
    if len(set(map(_gate_info, reports))) > 1:
        raise ParityError("these reports are not parts of one run: they differ in their baseline or set-up")
    if len(reports) == 1 and not runs[0].shard:
        return reports[0]
    families = list(dict.fromkeys(family for run in runs for family in run.scope.families))
    releases = sorted({release for run in runs for release in run.releases}, key=release_order)
    cells = _merged_cells(reports, families, releases)
    infos = {name: info for run in runs for name, info in run.families.items()}
    info = structs.replace(
        runs[0],
        started=min(run.started for run in runs),
        releases=runs[0].releases if runs[0].shard else tuple(releases),
        families={name: infos[name] for name in families if name in infos},
        builds=dict(sorted({label: build for run in runs for label, build in run.builds.items()}.items())),
        environments=dict(sorted({name: each for run in runs for name, each in run.environments.items()}.items())),
        shard=None,
        labels=tuple(dict.fromkeys(label for run in runs for label in run.labels)),
        scope=structs.replace(runs[0].scope, families=tuple(families)),
    )
    causes = {name: cause for report in reports for name, cause in report.causes.items()}
    errors = dict.fromkeys(error for report in reports for error in report.errors)
    failures = sorted({each for report in reports for each in report.failures if each not in report.stale})
    whole = Report(info, cells, dict(sorted(causes.items())), tuple(errors), tuple(failures))
    return _judged_whole(whole, _gate_info(reports[0]))


class _State(NamedTuple):
    verdict: Verdict
    causes: tuple[str, ...]
    signature: str | None
    request_key: str
    outputs: tuple[Output, ...]

    def moved_routes(self, earlier: "_State") -> list[bool]:
        """For the reference and the other route, whether its output changed."""
        # A log holds other requests each night, under the same ids.
        if not (self.outputs and earlier.outputs) or self.request_key != earlier.request_key:
            return [False, False]
        return [self.outputs[side].differs_from(earlier.outputs[side]) for side in (0, -1)]


def _state(cell: Cell) -> _State:
    without_text = tuple(structs.replace(output, text="") for output in cell.outputs)
    return _State(
        Verdict.DRIFT if cell.drifts else cell.verdict, cell.causes, cell.signature, cell.request_key, without_text
    )


def _kind_of_change(now: _State, was: _State | None) -> str | None:
    if now.verdict is Verdict.DRIFT and (was is None or was.verdict is not Verdict.DRIFT):
        return "new"
    if was is None:
        return None
    moved = now.moved_routes(was)
    # Routes that agree because both have changed are not mended.
    if was.verdict is Verdict.DRIFT and now.verdict is Verdict.MATCH and not all(moved):
        return "fixed"
    same_finding = (now.verdict, now.causes, now.signature) == (was.verdict, was.causes, was.signature)
    return None if same_finding and not any(moved) else "changed"


def _newest(run: RunInfo) -> str:
    versions = [each for each in run.releases if not is_name(each)]
    return max(versions or run.releases, key=release_order, default="")


def compared(report: Report, earlier: Report) -> Report:
    """A build that the earlier run lacks is compared with that run's newest release, unless it is older."""
    before = {cell.id: _state(cell) for cell in earlier.cells}
    newest = _newest(earlier.run)
    unseen = dict.fromkeys(before)
    ids: dict[str, list[str]] = {"new": [], "fixed": [], "changed": []}
    for cell in report.cells:
        unseen.pop(cell.id, None)
        succeeds = cell.release not in earlier.run.releases and release_order(cell.release) > release_order(newest)
        was = before.get(cell.id.replace(f"/{cell.release}/", f"/{newest}/", 1) if succeeds else cell.id)
        if kind := _kind_of_change(_state(cell), was):
            ids[kind].append(cell.id)
    new, fixed, changed = map(tuple, ids.values())
    return replace(report, changes=Changes(earlier.run.started, new, fixed, changed, tuple(unseen)))
