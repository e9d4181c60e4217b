"""Finding one drift again, and shrinking it."""

import dataclasses
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from route_parity.checks.prompt.shrink import Shrinker
from route_parity.core.case import Case
from route_parity.core.cell import Cell
from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.core.report import Report, RunInfo, Scope
from route_parity.core.wire import Body
from route_parity.gate import known
from route_parity.requests.catalog import is_case_file, load_cases
from route_parity.runner import plan
from route_parity.runner.caseload import Caseload
from route_parity.runner.channel import Channel
from route_parity.runner.open_routes import OpenRoutes, open_rig
from route_parity.runner.run import new_gate, run_info
from route_parity.runner.schedule import Schedule
from route_parity.runner.session import Session
from route_parity.runner.setting_checks import check_secrets
from route_parity.runner.settings import Settings
from route_parity.runner.sharing import NEUTRAL_MODEL, built_in_models, servers_of
from route_parity.system.disk_list import DiskList

Replay = tuple[str, Body] | None


@dataclasses.dataclass(frozen=True)
class Shrunk:
    cell: Cell
    kept_values: list[Any]
    gave_up: bool
    replays: tuple[list[Replay], list[Replay]]
    """For each route, what to post for each earlier request and then for the request."""
    one_server: bool


def aimed_at(target: str, settings: Settings) -> tuple[Settings, Caseload]:
    """`target` is a file of requests, a case file, or the id of a case or a cell."""
    if os.path.exists(target) and not Path(target).is_dir():  # noqa: PTH110 - an id may be too long for a path
        if is_case_file(Path(target)):
            return replace(settings, requests=(), case_paths=(target,), cases=()), Caseload(load_cases([Path(target)]))
        settings = replace(settings, requests=(target,), cases=())
    elif Path(target).suffix in (".json", ".jsonl", ".yaml", ".yml", ".txt", ".sh", ".py") and not settings.requests:
        raise ParityError(f"{target}: no such file")
    else:
        settings = replace(settings, cases=(target,))
        check_secrets(settings)
    return settings, Caseload.of(settings)


def _try_neutral_model_name(rig: OpenRoutes, small: Cell, check: Callable[[Case], Cell]) -> None:
    """From here on, requests name no model of the user's, if they then drift just the same.

    SGLang serves any name. A gateway chooses by it, so there it stays.
    """
    assert small.evidence
    public = built_in_models()
    names = {server: server.model for server in servers_of(rig) if server.model not in public}
    for server in names:
        server.model = NEUTRAL_MODEL
    if names and check(Case(small.case, small.evidence.request, small.evidence.after)) != small:
        for server, name in names.items():
            server.model = name


def shrink(rig: OpenRoutes, cell: Cell) -> Shrunk | None:
    session = rig.column.session
    route = session.names.index(cell.routes[1], 1)
    # The cell's request already has the template kwargs. Added again to each probe, they could never shrink.
    bare = OpenRoutes(rig.column, rig.channels, dataclasses.replace(session.family(cell.family), template_kwargs={}))

    def check(case: Case) -> Cell:
        return bare.check(case)[route - 1]

    shrinker = Shrinker(cell, check)
    small = shrinker.shrink()
    if small is None or small.evidence is None:
        return None
    _try_neutral_model_name(rig, small, check)
    first, second = rig.channels[0], rig.channels[route]
    assert isinstance(first, Channel) and isinstance(second, Channel)
    requests = [*small.evidence.after, small.evidence.request]
    old, new = (
        [channel.route.replay(each) for each in requests[-1 if channel.route.is_template else 0 :]]
        for channel in (first, second)
    )
    return Shrunk(
        small, shrinker.kept_values, shrinker.gave_up, (old, new), first.route.site.server is second.route.site.server
    )


@dataclasses.dataclass(frozen=True)
class Found:
    report: Report
    cell: Cell | None
    """The drifting cell that is shown: the first of those with the most causes."""
    rig: OpenRoutes | None
    """Open, for shrinking that cell."""


@contextmanager
def reproduce(settings: Settings, base: Settings, load: Caseload, progress: Progress) -> Iterator[Found]:
    """Cells are held against the baseline, if there is one. Drift shows as drift even if it is known."""
    chosen = plan.selectors(settings, load)
    accepted = known.load(settings.known) if settings.known and Path(settings.known).exists() else known.Known()
    with Session(plan.narrowed(replace(settings, shard=None), chosen), progress) as session:
        jobs, cells = plan.jobs(session, chosen), DiskList(Cell)
        gate = new_gate(dataclasses.replace(accepted, entries=()), session, base)

        def judged(cell: Cell) -> Cell:
            return gate.judge(replace(cell, own=load.is_own(cell.case)))

        def found(cell: Cell | None, rig: OpenRoutes | None) -> Found:
            info: RunInfo = run_info(session, datetime.now(UTC), Scope())
            return Found(Report(info, cells, errors=tuple(load.errors)), cell, rig)

        if sum(job.size for job in jobs) == 1:
            with open_rig(jobs[0].column) as rig:
                only = judged(rig.check(next(load.at(jobs[0].positions)))[jobs[0].routes[0] - 1])
                cells.put(0, only)
                yield found(only if only.drifts else None, rig)
            return
        progress.expect(sum(job.size for job in jobs))

        def emit(position: int, cell: Cell) -> None:
            cells.put(position, judged(cell))
            progress.advance(1)

        Schedule(session, jobs, load, emit).run()
        worst = max((cell for cell in cells if cell.drifts), key=lambda cell: len(cell.causes), default=None)
        if worst is None:
            yield found(None, None)
            return
        column = next(job.column for job in jobs if worst.id in (job.column.cell_id(worst.case, r) for r in job.routes))
        with open_rig(column) as rig:
            yield found(worst, rig)
