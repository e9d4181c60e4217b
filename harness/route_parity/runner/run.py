"""A whole run: settings in, report out."""

import platform
from collections.abc import Container, Sequence
from datetime import UTC, datetime
from importlib.metadata import version

from msgspec import structs

from route_parity.checks.prompt.causes import CATALOG
from route_parity.core.cell import Cell
from route_parity.core.errors import ParityError
from route_parity.core.known import Entry
from route_parity.core.progress import SILENT, Progress
from route_parity.core.report import Report, RunInfo, Scope
from route_parity.core.request_fields import as_shown
from route_parity.engines.sglang.releases import DEFAULT_RELEASES
from route_parity.gate import known, set_up
from route_parity.gate.gate import Gate
from route_parity.models.standin import TOKENIZER_MODEL
from route_parity.runner import plan
from route_parity.runner.caseload import Caseload
from route_parity.runner.invocation import ReproCommand, differences
from route_parity.runner.matrix import columns_of
from route_parity.runner.retention import RetentionGate
from route_parity.runner.route_specs import DEFAULT_RENDERERS, parse_routes
from route_parity.runner.schedule import Schedule
from route_parity.runner.session import Session
from route_parity.runner.settings import Settings
from route_parity.system.disk_list import DiskList

STAND_IN = f"Token counts come from a stand-in tokenizer ({TOKENIZER_MODEL}); --real-models gives true ones."


class Interrupted(KeyboardInterrupt):
    """The run was stopped. Its report has what was measured, and the rest as unmeasured."""

    def __init__(self, report: Report) -> None:
        self.report = report


def run_info(session: Session, started: datetime, scope: Scope, entries: Sequence[Entry] = ()) -> RunInfo:
    settings = session.settings
    tools = {name: version(name) for name in ("route-parity", "transformers", "tokenizers", "jinja2")}
    tools |= {str(each): each.version or DEFAULT_RENDERERS for each in session.routes if each.kind == "renderers"}
    stand_in = any(family.stand_in for family in session.used.values())
    releases = (column.release_of(route) for column in columns_of(session) for route in range(1, len(session.routes)))
    return RunInfo(
        started=started.isoformat(timespec="seconds"),
        versions={**tools, "python": platform.python_version()},
        engine="live" if session.only_live else settings.engine,
        routes=tuple(session.names),
        releases=tuple(dict.fromkeys(releases)),
        families={name: session.used[name] for name in session.families if name in session.used},
        environments=dict(sorted(session.engine.environments().items())),
        flags={k: v for k, v in differences(settings, Settings()).items() if k not in ("shard", "out", "previous")},
        evidence=settings.evidence,
        shard=plan.parse_shard(settings.shard),
        labels=(*[STAND_IN] * stand_in, *session.engine.labels),
        scope=scope,
        known=tuple(entries),
    )


def new_gate(accepted: known.Known, session: Session, base: Settings) -> Gate:
    """`base` is what the config file says."""
    name = set_up.name_of(differences(session.settings, base))
    return Gate.of(accepted, name, lambda: run_info(session, datetime.now(UTC), Scope()))


def _scope(session: Session, base: Settings, load: Caseload) -> Scope:
    """The usual run is the one that the config file alone would make."""
    # One server or one SIE release shows nothing about the rest of a range, unless it is all that usually runs.
    own_matrix = base.url or base.sie or all(spec.pinned for spec in parse_routes(base.routes)[1:])
    usual_releases = base.releases or DEFAULT_RELEASES
    return Scope(
        families=tuple(session.families),
        cases=plan.case_sets(session.settings),
        cases_sha256=load.sha256,
        usual_families=tuple(session.families if session.live else session.families_of(base)),
        usual_releases=() if own_matrix else tuple(each for each in usual_releases if each != "latest"),
        usual_cases=plan.case_sets(base),
        usual_engine="live" if session.only_live else base.engine,
    )


def _check_generate(session: Session) -> None:
    weightless = session.settings.engine == "weightless" and not session.only_live
    if session.settings.generate and (weightless or any(server.weightless for server in session.live.values())):
        raise ParityError("--generate needs a model: use --engine cpu, --engine cuda or a live server")


def run(
    settings: Settings,
    base: Settings | None = None,
    *,
    config: str | None = None,
    load: Caseload | None = None,
    only: Container[str] | None = None,
    progress: Progress = SILENT,
) -> Report:
    """`base` is what the config file says, and `config` its path if that must be given to `repro`.

    With `only`, cells with other ids are left out.
    """
    started, base = datetime.now(UTC), base or Settings()
    plan.parse_shard(settings.shard)
    accepted = known.load(settings.known)
    load = load or Caseload.of(settings)
    chosen = plan.selectors(settings, load)
    repro = ReproCommand(settings, base, config)
    cells, causes = DiskList(Cell), set[str]()
    with Session(plan.narrowed(settings, chosen), progress) as session:
        _check_generate(session)
        jobs, scope = plan.jobs(session, chosen), _scope(session, base, load)
        if only is not None:
            jobs, scope = plan.restricted(jobs, load, only), structs.replace(scope, cases=())
        progress.expect(sum(job.size for job in jobs))
        retention = RetentionGate(settings.require_retention)

        gate = new_gate(accepted, session, base)

        def emit(position: int, cell: Cell) -> None:
            cell = gate.judge(structs.replace(cell, own=load.is_own(cell.case)))
            causes.update(cell.causes)
            if cell.drifts or cell.changed or cell.uncompared:
                cell = structs.replace(cell, repro=repro(cell.id, against_baseline=cell.changed is not None))
            cells.put(position, as_shown(cell) if cell.own else cell)
            progress.advance(1)

        def report() -> Report:
            info = run_info(session, started, scope, accepted.entries)
            described = {name: CATALOG[name] for name in sorted(causes)}
            errors = (*load.errors, *sorted(retention.errors))
            return gate.concluded(Report(info, cells, described, errors, tuple(sorted(retention.breaches))))

        try:
            Schedule(session, jobs, load, emit, retention.inspect).run()
        except KeyboardInterrupt:
            raise Interrupted(report()) from None
        return report()
