"""A whole run: settings in, report out."""

from collections.abc import Container
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec import structs

from route_parity.checks.prompt.causes import CATALOG
from route_parity.core.cell import Cell
from route_parity.core.errors import ParityError
from route_parity.core.labels import LATEST
from route_parity.core.progress import SILENT, Progress
from route_parity.core.report import Report, Scope
from route_parity.core.request_fields import as_shown
from route_parity.engines import registry
from route_parity.gate import known, set_up
from route_parity.gate.gate import Gate
from route_parity.runner import plan
from route_parity.runner.caseload import Caseload
from route_parity.runner.family_choice import named_families
from route_parity.runner.invocation import ReproCommand, differences
from route_parity.runner.options import build_choice, options_of
from route_parity.runner.provenance import edits_meanwhile, run_info
from route_parity.runner.retention import RetentionGate
from route_parity.runner.route_specs import parse_routes
from route_parity.runner.schedule import Schedule
from route_parity.runner.session import Session
from route_parity.runner.settings import Settings
from route_parity.system.disk_list import DiskList


class Interrupted(KeyboardInterrupt):
    """The run was stopped. Its report has what was measured, and the rest as unmeasured."""

    def __init__(self, report: Report) -> None:
        self.report = report


def new_gate(accepted: known.Known, session: Session, settings: Settings, base: Settings) -> Gate:
    """`base` is what the config file says."""
    name = set_up.name_of(differences(settings, base))
    return Gate.of(accepted, name, lambda: run_info(session, settings, datetime.now(UTC)))


def _label(build: str) -> str:
    # The config file may name a build that this run does not use, and that is not on this machine.
    with suppress(ParityError):
        return build_choice(build).name.label
    return build


def _usual_releases(base: Settings) -> tuple[str, ...]:
    # One server or one SIE release shows nothing about the rest of a range, unless it is all that usually runs.
    if base.url or base.sie or all(route.build or route.url for route in parse_routes(base.routes)[1:]):
        return ()
    labels = map(_label, base.releases or registry.DEFAULT.project.locked)
    return tuple(each for each in labels if each != LATEST)


def _scope(session: Session, settings: Settings, base: Settings, load: Caseload) -> Scope:
    """The usual run is the one that the config file alone would make."""
    if session.live:
        usual_families = session.families
    else:
        usual_families = named_families(base.families, base.models, session.library) or list(session.default_families)
    return Scope(
        families=tuple(session.families),
        cases=plan.case_sets(settings),
        cases_sha256=load.sha256,
        usual_families=tuple(usual_families),
        usual_releases=_usual_releases(base),
        usual_cases=plan.case_sets(base),
        usual_engine=base.engine if session.launchers else "live",
    )


def run(
    settings: Settings,
    base: Settings | None = None,
    *,
    config: str | None = None,
    load: Caseload | None = None,
    only: Container[str] | None = None,
    progress: Progress = SILENT,
    logs: Path | None = None,
) -> Report:
    """`base` is what the config file says, and `config` its path if that must be given to `repro`.

    With `only`, cells with other ids are left out. The logs of servers that fail are kept in `logs`.
    """
    started, base, options = datetime.now(UTC), base or Settings(), options_of(settings, logs)
    accepted = known.load(settings.known)
    load = load or Caseload.of(settings)
    repro = ReproCommand(settings, base, config)
    cells, causes = DiskList(Cell), set[str]()
    with plan.planned(options, settings.cases, load, progress) as (session, jobs):
        scope = _scope(session, settings, base, load)
        if only is not None:
            jobs, scope = plan.restricted(jobs, load, only), structs.replace(scope, cases=())
        progress.expect(sum(job.size for job in jobs))
        retention = RetentionGate(settings.require_retention, session.measure.counts_suffice)
        gate = new_gate(accepted, session, settings, base)

        def emit(job: int, cell: Cell) -> None:
            cell = gate.judge(structs.replace(cell, own=load.is_own(cell.case)))
            causes.update(cell.causes)
            if cell.drifts or cell.changed or cell.uncompared:
                cell = structs.replace(cell, repro=repro(cell.id, against_baseline=cell.changed is not None))
            cells.append(as_shown(cell) if cell.own else cell, section=job)
            progress.advance(1)

        def report() -> Report:
            info = run_info(session, settings, started)
            info = structs.replace(info, shard=options.shard, scope=scope, known=accepted.entries)
            described = {name: CATALOG[name] for name in sorted(causes)}
            errors = (*load.errors, *sorted(retention.errors), *edits_meanwhile(session))
            return gate.concluded(Report(info, cells, described, errors, tuple(sorted(retention.breaches))))

        try:
            Schedule(session, jobs, load, emit, retention.inspect).run()
        except KeyboardInterrupt:
            raise Interrupted(report()) from None
        return report()
