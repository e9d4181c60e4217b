"""Starting a slot's servers, and opening its routes on them."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import datetime

from route_parity.core import reading
from route_parity.core.errors import EngineError, ParityError
from route_parity.core.reading import Outcome
from route_parity.core.secrets import HIDDEN
from route_parity.engines.base.route import PLAIN_REQUEST, Site
from route_parity.engines.base.server import Server
from route_parity.engines.live.connect import LiveServer
from route_parity.models.family import Family
from route_parity.models.template import Template, TemplateRefusal, Tokenizer
from route_parity.runner.channel import Channel, Unopened
from route_parity.runner.matrix import MatrixSlot, OwnServer, Target, kinds_by_host
from route_parity.runner.mismatch import check_template
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.provenance import counts_by_stand_in
from route_parity.runner.session import Session

STARTS_AT_ONCE = 4


def why_unsupported(target: Target, family: Family) -> str | None:
    host = target.host
    if isinstance(host, LiveServer):
        return host.engine.lacks_route(target.kind_name, host.server.info.version)
    return host.engine.lacks_route(target.kind_name, host.build.release) or host.launcher.lacks(family, host.build)


def note_hidden_kwargs(session: Session, family: Family, host: OwnServer | None) -> None:
    flags = host.launcher.flags(family) if host else ()
    if HIDDEN in f"{flags}{family.template_kwargs}":
        session.progress.notice(f"{family.name}: the template gets {HIDDEN} for a URL's user, password and query.")


def _template(family: Family, tokenizer: Tokenizer, server: Server, now: datetime) -> Template:
    template = Template(tokenizer, server.clock or now, json.dumps(dict(server.info.template_defaults)))
    try:
        template.prompt(PLAIN_REQUEST)
    except TemplateRefusal as refusal:
        raise EngineError(f"the template of {family.name} does not render a plain request: {refusal}") from None
    return template


def _open_channels(
    session: Session, family: Family, targets: Sequence[Target], stack: ExitStack
) -> Iterator[Channel | Unopened]:
    wanted = kinds_by_host(targets)
    note_hidden_kwargs(session, family, next(iter(wanted), None))
    for own in wanted:
        own.launcher.prepare(own.build)
    # It loads while the servers start.
    loader = ThreadPoolExecutor(1)
    tokenizer = loader.submit(session.library.tokenizer, family.name)
    loader.shutdown(wait=False)
    started = {
        host: stack.enter_context(host.launcher.serve(family, host.build, kinds)) for host, kinds in wanted.items()
    }
    now, measure = datetime.now(), session.measure
    for target in targets:
        host = target.host
        server = host.server if isinstance(host, LiveServer) else started[host][target.kind_name]
        template = _template(family, tokenizer.result(), server, now)
        site = Site(
            family,
            template,
            server,
            target.library_version,
            measure.library_options,
            measure.input_logprobs,
            session.progress,
        )
        route = stack.enter_context(closing(target.kind.route(site)))
        plain = route.open()
        if plain.outcome is Outcome.UNSUPPORTED:
            yield Unopened(plain)
        else:
            yield Channel(route, plain, session.live, measure.concurrency or route.lanes)


def _on_the_servers_day(channels: list[Channel | Unopened]) -> list[Channel | Unopened]:
    """A server in another time zone shows another date. A reference that starts on that day is read only once."""
    reference, other, *_ = channels
    if isinstance(reference, Channel) and isinstance(other, Channel) and reference.route.is_template:
        dated = reference.template.on_the_day_of(other.plain.text or "")
        if other.server.clock is None and dated != reference.template:
            return [reference.with_template(dated), *channels[1:]]
    return channels


def _open(session: Session, slot: MatrixSlot, stack: ExitStack) -> OpenRoutes:
    family = session.library.family(slot.family)
    reasons = [why_unsupported(target, family) for target in slot.targets]
    channels: list[Channel | Unopened]
    if reasons[0] or all(reasons[1:]):
        # Nothing could be compared, so nothing is started.
        channels = [Unopened(reading.unsupported(str(reason or reasons[0] or reasons[1]))) for reason in reasons]
    else:
        servable = [target for target, reason in zip(slot.targets, reasons, strict=True) if not reason]
        opened = _open_channels(session, family, servable, stack)
        channels = [Unopened(reading.unsupported(reason)) if reason else next(opened) for reason in reasons]
    if isinstance(reference := channels[0], Channel):
        channels[1:] = [
            each.with_cache_readout(reference) if isinstance(each, Channel) else each for each in channels[1:]
        ]
    by_stand_in = any(isinstance(each, Channel) and each.by_stand_in for each in channels)
    stand_in = by_stand_in or counts_by_stand_in(session, family)
    return OpenRoutes(slot, _on_the_servers_day(channels), family.template_kwargs, stand_in)


@contextmanager
def open_routes(session: Session, slot: MatrixSlot) -> Iterator[OpenRoutes]:
    """A server that we cannot start leaves its cells unmeasured. A live one that fails is one error."""
    with ExitStack() as stack:
        try:
            routes = _open(session, slot, stack)
        except ParityError as error:
            if session.live:
                raise
            stack.close()
            routes = OpenRoutes(slot, [Unopened(reading.failed(str(error))) for _ in slot.targets], {})
        if session.live:
            check_template(session, routes.channels)
        yield routes


@contextmanager
def open_all(session: Session, slots: Sequence[MatrixSlot]) -> Iterator[list[OpenRoutes]]:
    with ExitStack() as stack:
        with ThreadPoolExecutor(STARTS_AT_ONCE) as pool:
            opened = list(pool.map(lambda slot: stack.enter_context(open_routes(session, slot)), slots))
        yield opened
