"""Sending the retention probes through a run's routes."""

from collections.abc import Iterator
from dataclasses import replace

from route_parity.checks.retention import probes as retention
from route_parity.checks.retention.probes import PROBES, Markers, Probe, Row
from route_parity.core.case import Case
from route_parity.core.progress import SILENT, Progress
from route_parity.core.reading import Outcome, Reading
from route_parity.models.template import Template, TemplateRefusal
from route_parity.runner import plan
from route_parity.runner.caseload import Caseload, Selector
from route_parity.runner.channel import Channel
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.schedule import Schedule
from route_parity.runner.session import Session
from route_parity.runner.settings import Settings

_HIDDEN = "the route does not show its prompt; with --evidence count, retention is told from its token counts"


class _NotServed(Exception):
    def __init__(self, reading: Reading) -> None:
        self.reading = reading


def _case(rig: OpenRoutes, probe: Probe, lengthened: str | None = None) -> Case:
    return rig.as_sent(Case(probe.title, probe.request(lengthened)))


def _read(channel: Channel, case: Case) -> Reading:
    reading = channel.with_text(channel.read([case])[0])
    if reading.outcome is not Outcome.SERVED:
        raise _NotServed(reading)
    return reading


def _kept(rig: OpenRoutes, channel: Channel, probe: Probe) -> Markers:
    reading = _read(channel, _case(rig, probe))
    if reading.text is not None:
        return probe.kept_in(reading.text)
    if rig.column.session.settings.evidence != "count" or not reading.count:
        raise _NotServed(Reading(Outcome.FAILED, message=_HIDDEN if reading.count else "it reports no prompt tokens"))
    longer = {marker: _read(channel, _case(rig, probe, marker)) for marker in probe.markers.values()}
    return frozenset(marker for marker, each in longer.items() if each.count != reading.count)


def _by_template(rig: OpenRoutes, template: Template) -> Markers | None:
    try:
        return Markers().union(*(probe.kept_in(template.prompt(_case(rig, probe).request)) for probe in PROBES))
    except TemplateRefusal:
        return None


def _measured(row: Row, rig: OpenRoutes, channel: Channel | Reading) -> Row:
    try:
        if isinstance(channel, Reading):
            raise _NotServed(channel)
        kept = Markers().union(*(_kept(rig, channel, probe) for probe in PROBES))
    except _NotServed as error:
        outcome, message = error.reading.outcome, error.reading.message
        note = f"it refuses a probe: {message}" if outcome is Outcome.REFUSED else message
        return replace(row, unsupported=outcome is Outcome.UNSUPPORTED, note=note)
    template = channel.route.site.template
    reasons = retention.knows_reasoning(template.tokenizer.source)
    return replace(row, kept=kept, by_template=_by_template(rig, template), reasons=reasons)


def _rows(rig: OpenRoutes) -> Iterator[Row]:
    column = rig.column
    for index, (route, channel) in enumerate(zip(column.session.names, rig.channels, strict=True)):
        yield _measured(Row(column.family, column.release_of(index), route), rig, channel)


class RetentionGate:
    """Holds each route of each rig to a policy. With none, it sends nothing unless told to."""

    def __init__(self, policy: str | None, *, always: bool = False) -> None:
        self._policy, self._wanted = policy, always or policy is not None
        self.rows: list[Row] = []

    def inspect(self, rig: OpenRoutes) -> None:
        """Called from several threads."""
        if self._wanted:
            self.rows.extend(list(_rows(rig)))

    @property
    def breaches(self) -> list[str]:
        return sorted(set(retention.breaches(self.rows, self._policy)))

    @property
    def errors(self) -> list[str]:
        if self._wanted and not self.rows:
            return ["no route's retention was measured"]
        return sorted(set(retention.errors(sorted(self.rows, key=str), self._policy)))


def survey(settings: Settings, progress: Progress = SILENT) -> RetentionGate:
    """Send the probes and no cases. The rows come by family, route and release, in the run's order."""
    gate = RetentionGate(settings.require_retention, always=True)
    with Session(settings, progress) as session, progress.step("Probing each route"):
        jobs = plan.jobs(session, [Selector("*", "*", [])])
        Schedule(session, jobs, Caseload(), lambda *_: None, gate.inspect).run()
    columns = [job.column for job in jobs]
    releases = [column.release_of(route) for column in columns for route in range(len(session.routes))]
    gate.rows = sorted(
        set(gate.rows),
        key=lambda row: (
            session.families.index(row.family),
            session.names.index(row.route),
            releases.index(row.release),
        ),
    )
    return gate
