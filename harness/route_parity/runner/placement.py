"""Which server each route uses, for each family."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from route_parity.core.errors import ParityError
from route_parity.core.labels import UNKNOWN, release_order
from route_parity.engines import registry
from route_parity.engines.live.connect import LiveServer
from route_parity.runner.matrix import MatrixSlot, OwnServer, Target
from route_parity.runner.options import BuildChoice, Options, RouteChoice, build_choice


def pinned_routes(options: Options) -> list[RouteChoice]:
    """With `--url` and the like filled in. A route that is left unpinned runs on each build in turn."""
    routes = list(options.routes)
    if options.url:
        return [route if route.pinned else replace(route, url=options.url) for route in routes]
    leader = next((route for route in routes if route.pinned), None)
    if leader is None or options.builds:
        return routes
    return [
        replace(route, build=leader.build, url=leader.url)
        if registry.KINDS[route.kind].follows and not route.pinned
        else route
        for route in routes
    ]


def builds_in_turn(options: Options, routes: Sequence[RouteChoice]) -> list[BuildChoice]:
    if all(route.pinned for route in routes):
        return []
    return list(options.builds or map(build_choice, registry.DEFAULT.project.locked))


class Placement:
    def __init__(
        self,
        options: Options,
        routes: Sequence[RouteChoice],
        own: Mapping[BuildChoice, OwnServer],
        live: Mapping[str, LiveServer],
        asked_labels: Sequence[str],
    ) -> None:
        """`asked_labels` are those of `--release`, with `latest` looked up."""
        self._routes, self._own, self._live = routes, own, live
        self._may_choose = not options.builds
        self.as_given = [own[each] for each in builds_in_turn(options, routes)]
        self._in_turn = sorted(dict.fromkeys(self.as_given), key=lambda each: release_order(each.build.label))
        self._fixed_label = "" if self._in_turn else self._label_of_pinned(asked_labels)
        self._check_distinct()

    def _pinned_host(self, route: RouteChoice) -> OwnServer | LiveServer | None:
        if route.url:
            return self._live[route.url]
        return self._own[route.build] if route.build else None

    def _label_of_pinned(self, asked: Sequence[str]) -> str:
        """The compared route's. `--release` may name that of a server that does not say."""
        hosts = filter(None, map(self._pinned_host, [*self._routes[1:], self._routes[0]]))
        label = next(filter(None, [*map(_label_of, hosts), *asked]), UNKNOWN)
        for wanted in asked:
            if wanted != label:
                raise ParityError(f"--release {wanted} was asked for, but these routes run {label}")
        return label

    def slot(self, family: str, host: OwnServer | None) -> MatrixSlot:
        """`host` is for the routes that are not pinned."""
        label = host.build.label if host else self._fixed_label
        return MatrixSlot(family, label, tuple(self._target(route, host, label) for route in self._routes))

    def _target(self, route: RouteChoice, in_turn: OwnServer | None, label: str) -> Target:
        host = self._pinned_host(route) or in_turn
        assert host
        kind = registry.kind_on(host.engine, route.kind)
        version = route.library_version or kind.library_version
        return Target(route.name, route.kind, kind, host, _label_of(host) or label, version)

    def slots(self, family: str) -> list[MatrixSlot]:
        if not self._in_turn:
            return [self.slot(family, None)]
        first = self._in_turn[0]
        if self._may_choose and (usual := first.launcher.usual_build(family)):
            return [self.slot(family, replace(first, build=usual))]
        return [self.slot(family, host) for host in self._in_turn]

    def _check_distinct(self) -> None:
        hosts: Sequence[OwnServer | None] = self._in_turn or [None]
        slots = [self.slot("", host) for host in hosts]
        for index, route in enumerate(self._routes[1:], start=1):
            always_same = all(_identity(slot.targets[0]) == _identity(slot.targets[index]) for slot in slots)
            if always_same and not (route.url and route.name == self._routes[0].name):
                raise ParityError(
                    f"{self._routes[0].name} and {route.name} are the same route here, so they always agree"
                )


def _label_of(host: OwnServer | LiveServer) -> str | None:
    return host.build.label if isinstance(host, OwnServer) else host.server.info.version


def _identity(target: Target) -> object:
    return target.kind.same_as or target.kind_name, target.host, target.library_version
