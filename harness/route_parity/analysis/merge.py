"""Working on stored reports: merging them, judging them again, and comparing two."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime

from msgspec import structs
from packaging.version import InvalidVersion, Version

from route_parity.analysis import known
from route_parity.core.cell import Cell, Verdict
from route_parity.core.errors import ParityError
from route_parity.core.known import Entry
from route_parity.core.report import Changes, Report, RunInfo
from route_parity.files.shelf import Shelf


def judged_again(report: Report, entries: Sequence[Entry] | None = None) -> Report:
    """A stored or merged report under its own known drift, as of its day, or under other entries today."""
    today = datetime.fromisoformat(report.run.started).astimezone().date() if entries is None else date.today()
    info = report.run if entries is None else structs.replace(report.run, known=tuple(entries))
    gate = known.Gate(info.known, today)
    cells = Shelf.of(Cell, map(gate.judge, report.cells))
    stale = tuple(gate.stale(info, report.errors).values())
    others = (each for each in report.failures if each not in report.stale)
    return replace(report, run=info, cells=cells, failures=(*others, *stale), stale=stale)


def _release_order(release: str) -> Version:
    try:
        return Version(release)
    except InvalidVersion:
        return Version("0")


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
    if runs[0].shard:
        present = Counter(run.shard.index for run in runs if run.shard)
        count = runs[0].shard.count
        if repeated := [index for index, times in present.items() if times > 1]:
            raise ParityError(f"shard {repeated[0]}/{count} was given twice")
        if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in present]:
            raise ParityError(f"missing shard {', '.join(missing)}: a part of a run does not judge the whole")


def merged(reports: Sequence[Report]) -> Report:
    """All the shards of a run, or runs that differ only in families and releases."""
    runs = [report.run for report in reports]
    _check_belong_together(runs)
    if len(reports) == 1 and not runs[0].shard:
        return reports[0]
    families = list(dict.fromkeys(family for run in runs for family in run.scope.families))
    releases = sorted({release for run in runs for release in run.releases}, key=_release_order)
    cells, owners = Shelf(Cell), dict[tuple[str, str], int]()
    for owner, report in enumerate(reports):
        column, family = 0, None
        for position, cell in enumerate(report.cells):
            if owners.setdefault((cell.family, cell.release), owner) != owner:
                raise ParityError(f"two reports both have {cell.family} on {cell.release}")
            # The routes of one engine may run different releases: the first names its column.
            if cell.family != family or cell.routes[1] == report.run.routes[1]:
                family = cell.family
                column = families.index(family) * len(releases) + releases.index(cell.release)
            cells.put((column << 32) + position, cell)
    infos = {name: info for run in runs for name, info in run.families.items()}
    info = structs.replace(
        runs[0],
        started=min(run.started for run in runs),
        releases=runs[0].releases if runs[0].shard else tuple(releases),
        families={name: infos[name] for name in families if name in infos},
        environments=dict(sorted(item for run in runs for item in run.environments.items())),
        shard=None,
        labels=tuple(dict.fromkeys(label for run in runs for label in run.labels)),
        scope=structs.replace(runs[0].scope, families=tuple(families)),
    )
    causes = {name: cause for report in reports for name, cause in report.causes.items()}
    errors = dict.fromkeys(error for report in reports for error in report.errors)
    failures = sorted({each for report in reports for each in report.failures if each not in report.stale})
    return judged_again(Report(info, cells, dict(sorted(causes.items())), tuple(errors), tuple(failures)))


def _state(cell: Cell) -> tuple[Verdict, tuple[str, ...], str | None]:
    return Verdict.DRIFT if cell.drifts else cell.verdict, cell.causes, cell.signature


def _newest(run: RunInfo) -> str | None:
    return max(run.releases, key=_release_order, default=None)


def compared(report: Report, earlier: Report) -> Report:
    """A release that is newer than any in the earlier run is compared with that run's newest."""
    before = {cell.id: _state(cell) for cell in earlier.cells}
    newest = _newest(earlier.run) or ""
    unseen = dict.fromkeys(before)
    new, fixed, changed = [], [], []
    for cell in report.cells:
        unseen.pop(cell.id, None)
        succeeds = _release_order(cell.release) > _release_order(newest)
        was = before.get(cell.id.replace(f"/{cell.release}/", f"/{newest}/", 1) if succeeds else cell.id)
        if was == _state(cell):
            continue
        if cell.drifts and (was is None or was[0] is not Verdict.DRIFT):
            new.append(cell.id)
        elif was and was[0] is Verdict.DRIFT and cell.verdict is Verdict.MATCH:
            fixed.append(cell.id)
        elif was:
            changed.append(cell.id)
    return replace(
        report, changes=Changes(earlier.run.started, tuple(new), tuple(fixed), tuple(changed), tuple(unseen))
    )
