"""From a run's options to its plan, and to what the plan needs open."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from route_parity.core.errors import ParityError
from route_parity.core.labels import LATEST
from route_parity.core.progress import SILENT, Progress
from route_parity.engines import registry
from route_parity.engines.base.engine import Engine
from route_parity.engines.base.launcher import NEEDS_A_MODEL, Launcher
from route_parity.engines.base.server import Server
from route_parity.engines.live.connect import connect
from route_parity.installs import shadowing
from route_parity.installs.resolve import resolve
from route_parity.models.library import ModelLibrary
from route_parity.models.manifest import DEFAULT_FAMILIES
from route_parity.runner.family_choice import named_families, served_family
from route_parity.runner.matrix import MatrixSlot, OwnServer, kinds_by_host
from route_parity.runner.options import BuildChoice, MeasureOptions, Options, RouteChoice
from route_parity.runner.placement import Placement, builds_in_turn, pinned_routes
from route_parity.system.cache import forget_failures


@dataclass(frozen=True)
class Session:
    """Safe to use from several threads."""

    slots: Sequence[MatrixSlot]
    """Family by family."""
    slots_at_once: int | None
    """How many may have their servers running, if the machine or the user sets a limit."""
    default_families: Sequence[str]
    placement: Placement
    library: ModelLibrary
    launchers: Sequence[Launcher]
    live: Sequence[Server]
    measure: MeasureOptions
    progress: Progress

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(slot.family for slot in self.slots))

    @property
    def route_names(self) -> list[str]:
        return [target.name for target in self.slots[0].targets]

    def check_all_fit(self, slots: Sequence[MatrixSlot], who: str) -> None:
        if self.slots_at_once is not None and len(slots) > self.slots_at_once:
            raise ParityError(
                f"{who} keeps its servers running, and there is room for {self.slots_at_once} of the {len(slots)} "
                "that it needs: give fewer families or releases, or raise --servers"
            )


def _own_servers(
    options: Options, routes: Sequence[RouteChoice], progress: Progress, stack: ExitStack
) -> dict[BuildChoice, OwnServer]:
    """For each build that will be started. Nothing of it is installed yet."""
    choices = dict.fromkeys([*builds_in_turn(options, routes), *(route.build for route in routes if route.build)])
    kinds = {route.kind for route in routes if not route.url}
    servers: dict[BuildChoice, OwnServer] = {}
    for engine in dict.fromkeys(choice.engine for choice in choices):
        host: Engine = registry.in_front_of(engine, options.sie)
        # First, since it refuses what cannot work before anything is fetched.
        launcher = stack.enter_context(closing(host.launcher(options.launch, kinds, progress)))
        launcher.check_host([choice.name for choice in choices if choice.engine is engine])
        builds = {choice: resolve(choice.name, progress) for choice in choices if choice.engine is engine}
        shadowing.refuse_shadow(engine.project, builds.values(), "--release")
        servers |= {choice: OwnServer(host, launcher, build) for choice, build in builds.items()}
    return servers


def _asked_labels(options: Options, own: dict[BuildChoice, OwnServer], progress: Progress) -> list[str]:
    def label(choice: BuildChoice) -> str:
        if choice in own:
            return own[choice].build.label
        return resolve(choice.name, progress).label if choice.name.label == LATEST else choice.name.label

    return [label(choice) for choice in options.builds]


def _check_generates(options: Options, launchers: Sequence[Launcher], live: Sequence[Server]) -> None:
    if any(server.info.weightless for server in live):
        raise ParityError(NEEDS_A_MODEL)
    for launcher in launchers:
        launcher.check_generates(only_named_models=bool(options.models.models) and not options.families)


def _slots_at_once(options: Options, launchers: Sequence[Launcher], slot: MatrixSlot) -> int | None:
    """Every slot has the same routes, and so as many servers as this one."""
    limits = [launcher.servers_at_once(named_models=bool(options.models.models)) for launcher in launchers]
    room = options.servers or min(filter(None, limits), default=None)
    each = sum(host.launcher.servers_for(kinds) for host, kinds in kinds_by_host(slot.targets).items())
    return max(1, room // each) if room and each else None


@contextmanager
def open_session(options: Options, progress: Progress = SILENT) -> Iterator[Session]:
    """Everything that is started in it ends with it."""
    forget_failures()
    routes, library = pinned_routes(options), ModelLibrary(options.models, progress)
    with ExitStack() as stack:
        urls = list(dict.fromkeys(route.url for route in routes if route.url))
        # The default engine takes any server for its own, so it is asked last.
        engines = sorted(registry.ENGINES.values(), key=lambda engine: engine is registry.DEFAULT)
        connected = connect(urls, options.live, engines, stack)
        own = _own_servers(options, routes, progress, stack)
        placement = Placement(options, routes, own, connected, _asked_labels(options, own, progress))
        launchers = list(dict.fromkeys(server.launcher for server in own.values()))
        live = [each.server for each in connected.values()]
        if options.measure.generate:
            _check_generates(options, launchers, live)

        catalog = {name: each for launcher in launchers for name, each in launcher.catalog(library.manifests).items()}
        library.manifests |= catalog
        default_families = list(catalog or DEFAULT_FAMILIES)
        families = named_families(options.families, options.models.models, library)
        if live and len(families) > 1:
            raise ParityError("a live server has one model: give one --family or --model")
        if not families:
            families = [served_family(live, library)] if live else default_families

        slots = [slot for family in families for slot in placement.slots(family)]
        at_once = _slots_at_once(options, launchers, slots[0])
        yield Session(slots, at_once, default_families, placement, library, launchers, live, options.measure, progress)
