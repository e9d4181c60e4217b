"""Finding one drift again."""

import dataclasses
import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from route_parity.core.cell import Cell
from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.core.report import Report
from route_parity.gate import known
from route_parity.requests.catalog import is_case_file, load_cases
from route_parity.runner import judging, plan
from route_parity.runner.caseload import Caseload
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.opening import open_routes
from route_parity.runner.options import options_of
from route_parity.runner.provenance import edits_meanwhile, run_info
from route_parity.runner.run import new_gate
from route_parity.runner.schedule import Schedule
from route_parity.runner.session import Session
from route_parity.runner.setting_checks import check_secrets
from route_parity.runner.settings import Settings
from route_parity.system.disk_list import DiskList
from route_parity.system.logs import SERVER_LOGS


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


@dataclasses.dataclass(frozen=True)
class Found:
    session: Session
    report: Report
    cell: Cell | None
    """The drifting cell that is shown: the first of those with the most causes."""
    routes: OpenRoutes | None
    """Open, for shrinking that cell."""


@contextmanager
def reproduce(settings: Settings, base: Settings, load: Caseload, progress: Progress) -> Iterator[Found]:
    """Cells are held against the baseline, if there is one. Drift shows as drift even if it is known."""
    options = options_of(replace(settings, shard=None), Path(settings.out) / SERVER_LOGS)
    accepted = known.load(settings.known) if settings.known and Path(settings.known).exists() else known.Known()
    with plan.planned(options, settings.cases, load, progress) as (session, jobs):
        cells = DiskList(Cell)
        gate = new_gate(dataclasses.replace(accepted, entries=()), session, settings, base)

        def judged(cell: Cell) -> Cell:
            return gate.judge(replace(cell, own=load.is_own(cell.case)))

        def found(cell: Cell | None, routes: OpenRoutes | None) -> Found:
            errors = (*load.errors, *edits_meanwhile(session))
            report = Report(run_info(session, settings, datetime.now(UTC)), cells, errors=errors)
            return Found(session, report, cell, routes)

        if sum(job.size for job in jobs) == 1:
            (job,) = jobs
            with open_routes(session, job.slot) as routes:
                checked = judging.check(routes, next(load.at(job.positions)), session.measure.generate)
                only = judged(checked[job.routes[0] - 1])
                cells.append(only)
                yield found(only if only.drifts else None, routes)
            return
        progress.expect(sum(job.size for job in jobs))

        def emit(job: int, cell: Cell) -> None:
            cells.append(judged(cell), section=job)
            progress.advance(1)

        Schedule(session, jobs, load, emit).run()
        worst = max((cell for cell in cells if cell.drifts), key=lambda cell: len(cell.causes), default=None)
        if worst is None:
            yield found(None, None)
            return
        slot = next(job.slot for job in jobs for route in job.routes if job.slot.cell_id(worst.case, route) == worst.id)
        with open_routes(session, slot) as routes:
            yield found(worst, routes)
