"""One family on one release, with its routes open: cases in, cells out."""

import json
import pkgutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from datetime import datetime

from msgspec import structs

from route_parity.checks.prompt.answers import compare_answers
from route_parity.checks.prompt.judge import Judge, agree
from route_parity.checks.prompt.outputs import outputs_of
from route_parity.core import reading, wire
from route_parity.core.case import Case
from route_parity.core.cell import Cell, Output, Verdict
from route_parity.core.errors import EngineError, ParityError
from route_parity.core.keys import request_key
from route_parity.core.reading import Outcome, Reading
from route_parity.engines.live.connect import LIVE_CONCURRENCY
from route_parity.engines.route import PLAIN_REQUEST, Route, Site
from route_parity.engines.server import Server
from route_parity.models.family import Family
from route_parity.models.template import Template, TemplateRefusal, Tokenizer
from route_parity.runner.channel import Channel
from route_parity.runner.matrix import MatrixSlot
from route_parity.runner.mismatch import check_template
from route_parity.runner.route_specs import KINDS, RouteSpec, older
from route_parity.runner.session import Session

STARTS_AT_ONCE = 4
Judges = dict[Template, Judge]
"""For one case. Releases that share it share their renderings."""


class OpenRoutes:
    def __init__(self, column: MatrixSlot, channels: Sequence[Channel | Reading], family: Family | None) -> None:
        """In place of a route that could not be opened stands the reading that all its cases get."""
        self.column, self.channels = column, channels
        self._kwargs = family.template_kwargs if family else {}
        by_stand_in = any(isinstance(each, Channel) and each.by_stand_in for each in channels)
        self._stand_in = by_stand_in or bool(family and column.session.stands_in(family))

    def as_sent(self, case: Case) -> Case:
        """The family's template kwargs travel in the request, as a client's would."""
        if not self._kwargs:
            return case

        def with_kwargs(request: str) -> str:
            body = wire.loads(request)
            own = body.get("chat_template_kwargs") or {}
            return wire.dumps(body | {"chat_template_kwargs": self._kwargs | own}) if isinstance(own, dict) else request

        return Case(case.id, with_kwargs(case.request), tuple(map(with_kwargs, case.after)))

    def read(self, cases: Sequence[Case]) -> list[tuple[Reading, ...]]:
        """For each case, each route's reading."""
        sent = [self.as_sent(case) for case in cases]
        by_route = [[each] * len(cases) if isinstance(each, Reading) else each.read(sent) for each in self.channels]
        return list(zip(*by_route, strict=True))

    def check(self, case: Case) -> list[Cell]:
        return self.cells(case, self.read([case])[0], {})

    def cells(self, case: Case, readings: Sequence[Reading], judges: Judges) -> list[Cell]:
        """One for each route after the reference."""
        return [self._cell(case, route, readings[0], readings[route], judges) for route in range(1, len(readings))]

    def _cell(self, case: Case, route: int, old: Reading, new: Reading, judges: Judges) -> Cell:
        first, second = self.channels[0], self.channels[route]
        sent = self.as_sent(case)
        if finding := agree(old, new):
            served = old.outcome is new.outcome is Outcome.SERVED
            counts = (old.count, new.count) if served else (None, None)
            cell = self.column.cell(case.id, route, finding, counts, self._stand_in and served)
        else:
            assert isinstance(first, Channel) and isinstance(second, Channel)
            old, new, template = _with_texts(first, second, sent, old, new)
            if template not in judges:
                judges[template] = Judge(template, sent.request, sent.after)
            finding = judges[template].compare(first.side(old), second.side(new))
            cell = self.column.cell(case.id, route, finding, (old.count, new.count), self._stand_in)
            tokens = self.column.session.settings.generate
            if tokens and cell.verdict is Verdict.DRIFT and old.outcome is new.outcome is Outcome.SERVED:
                cell = compare_answers(cell, first.route, second.route, sent, tokens)
        outputs: tuple[Output, ...] = ()
        if isinstance(first, Channel) and isinstance(second, Channel):
            outputs = outputs_of(cell, [(first, old), (second, new)], sent.request)
        return structs.replace(cell, request_key=request_key(case.request, case.after), outputs=outputs)


def _with_texts(
    first: Channel, second: Channel, case: Case, old: Reading, new: Reading
) -> tuple[Reading, Reading, Template]:
    """Both readings with their text, and the template on the day that the second shows."""
    new = second.with_text(new)
    template = (first if first.route.is_template else second).route.site.template
    if not second.route.site.server.clock and (dated := template.on_the_day_of(new.text or "")) != template:
        template = dated
        if first.route.is_template:
            first.route.site = replace(first.route.site, template=dated)
            old = first.read([case])[0]
    return first.with_text(old), new, template


def _too_old(spec: RouteSpec, release: str | None) -> str | None:
    oldest = KINDS[spec.kind].oldest_release
    return f"the {spec.kind} route needs SGLang {oldest} or later" if older(release, oldest) else None


def _unsupported(column: MatrixSlot, family: Family, spec: RouteSpec) -> str | None:
    release = column.session.release_of(spec, column.release)
    ours = None if spec.url else column.session.engine.lacks(family) or family.unsupported_on(str(release))
    return _too_old(spec, release) or ours


def _new_route(
    session: Session, family: Family, spec: RouteSpec, server: Server, tokenizer: Tokenizer, now: datetime
) -> Route:
    template = Template(tokenizer, server.clock or now, json.dumps(server.template_defaults))
    try:
        template.prompt(PLAIN_REQUEST)
    except TemplateRefusal as refusal:
        raise EngineError(f"the template of {family.name} does not render a plain request: {refusal}") from None
    own = None if spec.url else session.engine.routes.get(spec.kind)
    kind = pkgutil.resolve_name(own or f"route_parity.{KINDS[spec.kind].implementation}")
    route: Route = kind(
        Site(family, template, server, spec.version, session.settings.renderer_options, session.progress)
    )
    return route


def _open_channels(column: MatrixSlot, family: Family, stack: ExitStack) -> list[Channel | Reading]:
    session, now = column.session, datetime.now()
    reasons = [_unsupported(column, family, spec) for spec in session.routes]
    if reasons[0] or all(reasons[1:]):
        return [reading.unsupported(reason or str(reasons[0] or reasons[1])) for reason in reasons]
    for spec, reason in zip(session.routes, reasons, strict=True):
        if not (spec.url or reason):
            session.engine.prepare(spec.release or column.release)
    # It loads while the servers start.
    loader = ThreadPoolExecutor(1)
    tokenizer = loader.submit(session.tokenizer, family.name)
    loader.shutdown(wait=False)
    started: dict[tuple[str, bool], Server] = {}
    channels: list[Channel | Reading] = []
    for spec, reason in zip(session.routes, reasons, strict=True):
        if reason:
            channels.append(reading.unsupported(reason))
            continue
        release, rust = spec.release or column.release, spec.kind == "rust"
        if not spec.url and (release, rust) not in started:
            started[release, rust] = stack.enter_context(session.engine.serve(family, release, rust=rust))
        server = session.live[spec.url] if spec.url else started[release, rust]
        route = stack.enter_context(closing(_new_route(session, family, spec, server, tokenizer.result(), now)))
        plain = route.open()
        # The worker sends our own servers many prompts in one call.
        usual = LIVE_CONCURRENCY if server.live else 1 if route.is_template else session.engine.lanes
        lanes = session.settings.concurrency or usual
        unsupported = plain.outcome is Outcome.UNSUPPORTED
        channels.append(plain if unsupported else Channel(route, plain, list(session.live.values()), lanes))
    return channels


@contextmanager
def open_rig(column: MatrixSlot) -> Iterator[OpenRoutes]:
    """A server that we cannot start leaves its cells unmeasured. A live one that fails is one error."""
    session = column.session
    with ExitStack() as stack:
        try:
            family = session.family(column.family)
            rig = OpenRoutes(column, _open_channels(column, family, stack), family)
        except ParityError as error:
            if session.live:
                raise
            stack.close()
            rig = OpenRoutes(column, [reading.failed(str(error))] * len(session.routes), None)
        if session.live:
            check_template(session, rig.channels)
        yield rig


@contextmanager
def open_rigs(columns: Sequence[MatrixSlot]) -> Iterator[list[OpenRoutes]]:
    with ExitStack() as stack:
        with ThreadPoolExecutor(STARTS_AT_ONCE) as pool:
            rigs = list(pool.map(lambda column: stack.enter_context(open_rig(column)), columns))
        yield rigs
