"""Shrinking a drift, with few requests where the server is someone's."""

import dataclasses
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from route_parity.checks.prompt.shrink import Shrinker, drifts_alike
from route_parity.core.case import Case
from route_parity.core.cell import Cell
from route_parity.core.wire import Body
from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.live.connect import LiveServer
from route_parity.installs.builds import release_of
from route_parity.installs.sources import sure_release
from route_parity.runner import judging
from route_parity.runner.channel import Channel
from route_parity.runner.matrix import MatrixSlot, OwnServer
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.opening import open_routes
from route_parity.runner.session import Session
from route_parity.runner.sharing import NEUTRAL_MODEL, built_in_models

LIVE_BUDGET = 100
"""Shrinking on live servers stops once it has sent them this many requests."""

Replay = tuple[str, Body] | None
Check = Callable[[Case], Cell]


@dataclasses.dataclass(frozen=True)
class Shrunk:
    cell: Cell
    kept_values: list[Any]
    gave_up: bool
    replays: tuple[list[Replay], list[Replay]]
    """For each route, what to post for each earlier request and then for the request."""
    one_server: bool


def _case_of(cell: Cell) -> Case:
    assert cell.evidence
    return Case(cell.case, cell.evidence.request, cell.evidence.after)


def _checker(routes: OpenRoutes, index: int, generate: int | None = None) -> Check:
    # The cell's request already has the template kwargs. Added again to each probe, they could never shrink.
    bare = dataclasses.replace(routes, template_kwargs={})
    return lambda case: judging.check(bare, case, generate)[index - 1]


def _live_hosts(slot: MatrixSlot) -> list[LiveServer]:
    return list(dict.fromkeys(target.host for target in slot.targets if isinstance(target.host, LiveServer)))


@contextmanager
def _local_copy(session: Session, slot: MatrixSlot) -> Iterator[OpenRoutes | None]:
    """The slot with a weightless server of the same release in place of each live one, if all say their release."""
    with ExitStack() as stack:
        copies: dict[object, OwnServer] = {}
        for host in _live_hosts(slot):
            project, info = host.engine.project, host.server.info
            release = sure_release(project, info.version)
            if release is None:
                yield None
                return
            launcher = host.engine.launcher(LaunchOptions(server_args=info.prompt_flags), (), session.progress)
            copies[host] = OwnServer(host.engine, stack.enter_context(closing(launcher)), release_of(project, release))
        targets = tuple(dataclasses.replace(each, host=copies.get(each.host, each.host)) for each in slot.targets)
        local = dataclasses.replace(session, live=[], launchers=[each.launcher for each in copies.values()])
        yield stack.enter_context(open_routes(local, dataclasses.replace(slot, targets=targets)))


def _shrunk_locally(session: Session, slot: MatrixSlot, index: int, cell: Cell) -> tuple[Shrinker, Cell] | None:
    """None unless a local copy drifts in the same way."""
    with _local_copy(session, slot) as local:
        if local is None:
            return None
        shrinker = Shrinker(cell, _checker(local, index))
        small = shrinker.shrink()
        return (shrinker, small) if small else None


def _budget(hosts: list[LiveServer]) -> Callable[[], bool]:
    """Says whether it has been spent."""
    start = sum(host.endpoint.posts for host in hosts)
    return lambda: sum(host.endpoint.posts for host in hosts) - start >= LIVE_BUDGET


def _smallest(session: Session, routes: OpenRoutes, index: int, cell: Cell) -> tuple[Shrinker, Cell | None]:
    check, hosts = _checker(routes, index), _live_hosts(routes.slot)
    if hosts and (found := _shrunk_locally(session, routes.slot, index, cell)):
        confirmed = check(_case_of(found[1]))
        if drifts_alike(confirmed, cell):
            session.progress.notice(
                "The request was shrunk on a local engine, and the live server confirms the result."
            )
            return found[0], confirmed
    if hosts:
        session.progress.notice(f"No local engine drifts this way. Shrinking it live, in about {LIVE_BUDGET} requests.")
    shrinker = Shrinker(cell, check, _budget(hosts))
    return shrinker, shrinker.shrink()


def _try_neutral_model_name(routes: OpenRoutes, small: Cell, check: Check) -> None:
    """From here on, requests name no model of the user's, if they then drift just the same.

    An engine serves any name. A gateway chooses by it, so there it stays.
    """
    public = built_in_models()
    names = {server: server.model for server in routes.servers if server.model not in public}
    for server in names:
        server.model = NEUTRAL_MODEL
    if names and check(_case_of(small)) != small:
        for server, name in names.items():
            server.model = name


def shrink(session: Session, routes: OpenRoutes, cell: Cell) -> Shrunk | None:
    """None if the drift does not show a second time."""
    index = [target.name for target in routes.slot.targets].index(cell.routes[1], 1)
    shrinker, small = _smallest(session, routes, index, cell)
    if small is None:
        return None
    _try_neutral_model_name(routes, small, _checker(routes, index))
    case = _case_of(small)
    if session.measure.generate:
        answered = _checker(routes, index, session.measure.generate)(case)
        small = answered if drifts_alike(answered, small) else small
    first, second = routes.channels[0], routes.channels[index]
    assert isinstance(first, Channel) and isinstance(second, Channel)
    old, new = ([each.route.replay(request) for request in each.requests_of(case)] for each in (first, second))
    return Shrunk(small, shrinker.kept_values, shrinker.gave_up, (old, new), first.server is second.server)
