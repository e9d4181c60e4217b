"""Sending the retention probes through a run's routes."""

from dataclasses import replace

from route_parity.checks.retention.probes import PROBES, Markers, Probe, Row, breaches, errors, knows_reasoning
from route_parity.core.case import Case
from route_parity.core.progress import SILENT, Progress
from route_parity.core.reading import Outcome, Reading
from route_parity.models.template import Template, TemplateRefusal
from route_parity.runner import plan
from route_parity.runner.caseload import Caseload, Selector
from route_parity.runner.channel import Channel, Unopened
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.options import options_of
from route_parity.runner.schedule import Schedule
from route_parity.runner.session import open_session
from route_parity.runner.settings import Settings

_HIDDEN = "the route does not show its prompt; with --evidence count, retention is told from its token counts"


class _NotServed(Exception):
    def __init__(self, reading: Reading) -> None:
        self.reading = reading


def _case(routes: OpenRoutes, probe: Probe, lengthened: str | None = None) -> Case:
    return routes.as_sent(Case(probe.title, probe.request(lengthened)))


def _read(channel: Channel, case: Case) -> Reading:
    reading = channel.with_text(channel.read([case])[0])
    if reading.outcome is not Outcome.SERVED:
        raise _NotServed(reading)
    return reading


def _kept(routes: OpenRoutes, channel: Channel, probe: Probe, counts_suffice: bool) -> Markers:
    reading = _read(channel, _case(routes, probe))
    if reading.text is not None:
        return probe.kept_in(reading.text)
    if not counts_suffice or not reading.count:
        raise _NotServed(Reading(Outcome.FAILED, message=_HIDDEN if reading.count else "it reports no prompt tokens"))
    longer = {marker: _read(channel, _case(routes, probe, marker)) for marker in probe.markers.values()}
    return frozenset(marker for marker, each in longer.items() if each.count != reading.count)


def _by_template(routes: OpenRoutes, template: Template) -> Markers | None:
    try:
        return Markers().union(*(probe.kept_in(template.prompt(_case(routes, probe).request)) for probe in PROBES))
    except TemplateRefusal:
        return None


def _measured(row: Row, routes: OpenRoutes, channel: Channel | Unopened, counts_suffice: bool) -> Row:
    try:
        if isinstance(channel, Unopened):
            raise _NotServed(channel.reading)
        kept = Markers().union(*(_kept(routes, channel, probe, counts_suffice) for probe in PROBES))
    except _NotServed as error:
        outcome, message = error.reading.outcome, error.reading.message
        note = f"it refuses a probe: {message}" if outcome is Outcome.REFUSED else message
        return replace(row, unsupported=outcome is Outcome.UNSUPPORTED, note=note)
    template = channel.route.site.template
    reasons = knows_reasoning(template.tokenizer.source)
    return replace(row, kept=kept, by_template=_by_template(routes, template), reasons=reasons)


class RetentionGate:
    """Holds each route to a policy. With none, it sends nothing unless told to."""

    def __init__(self, policy: str | None, counts_suffice: bool, *, always: bool = False) -> None:
        self._policy, self._wanted = policy, always or policy is not None
        self._counts_suffice = counts_suffice
        self.rows: list[Row] = []

    def inspect(self, routes: OpenRoutes) -> None:
        """Called from several threads."""
        if not self._wanted:
            return
        for target, channel in zip(routes.slot.targets, routes.channels, strict=True):
            row = Row(routes.slot.family, target.release, target.name)
            self.rows.append(_measured(row, routes, channel, self._counts_suffice))

    @property
    def breaches(self) -> list[str]:
        return sorted(set(breaches(self.rows, self._policy)))

    @property
    def errors(self) -> list[str]:
        if self._wanted and not self.rows:
            return ["no route's retention was measured"]
        return sorted(set(errors(sorted(self.rows, key=str), self._policy)))


def survey(settings: Settings, progress: Progress = SILENT) -> RetentionGate:
    """Send the probes and no cases. The rows come by family, route and release, in the run's order."""
    options = options_of(settings)
    gate = RetentionGate(settings.require_retention, options.measure.counts_suffice, always=True)
    with open_session(options, progress) as session, progress.step("Probing each route"):
        jobs = plan.jobs(session.slots, [Selector("*", "*", [])])
        jobs = plan.of_shard(jobs, options.shard) if options.shard else jobs
        Schedule(session, jobs, Caseload(), lambda *_: None, gate.inspect).run()
    releases = [target.release for job in jobs for target in job.slot.targets]
    gate.rows = sorted(
        set(gate.rows),
        key=lambda row: (
            session.families.index(row.family),
            session.route_names.index(row.route),
            releases.index(row.release),
        ),
    )
    return gate
