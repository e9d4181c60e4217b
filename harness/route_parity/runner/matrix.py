"""The nouns of a plan: a target is one route on one server, and a slot is one family on one build."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from route_parity.checks.prompt.judge import Finding
from route_parity.core.cell import Cell
from route_parity.engines.base.engine import Engine, RouteKind
from route_parity.engines.base.launcher import Launcher
from route_parity.engines.live.connect import LiveServer
from route_parity.installs.builds import Build


@dataclass(frozen=True)
class OwnServer:
    """One that the run starts."""

    engine: Engine
    launcher: Launcher
    build: Build


@dataclass(frozen=True)
class Target:
    name: str
    kind_name: str
    kind: RouteKind
    host: OwnServer | LiveServer
    release: str
    """The label that its cells have."""
    library_version: str | None = None


def kinds_by_host(targets: Sequence[Target]) -> dict[OwnServer, list[str]]:
    """For each server that must be started, the kinds of route that it is to serve."""
    kinds: dict[OwnServer, list[str]] = defaultdict(list)
    for target in targets:
        if isinstance(target.host, OwnServer):
            kinds[target.host].append(target.kind_name)
    return kinds


@dataclass(frozen=True)
class MatrixSlot:
    """One family on one build, before anything is started for it."""

    family: str
    release: str
    targets: tuple[Target, ...]
    """The reference, then the routes that are compared with it."""

    def cell_id(self, case: str, route: int) -> str:
        target = self.targets[route]
        plain = f"{self.family}/{target.release}/{case}"
        return f"{plain}/{target.name}" if len(self.targets) > 2 else plain

    def cell(
        self,
        case: str,
        route: int,
        finding: Finding,
        counts: tuple[int | None, int | None] = (None, None),
        stand_in: bool = False,
    ) -> Cell:
        return Cell(
            self.cell_id(case, route),
            case,
            self.family,
            self.targets[route].release,
            (self.targets[0].name, self.targets[route].name),
            finding.verdict,
            counts,
            finding.causes,
            finding.signature,
            stand_in,
            finding.note,
            finding.proofs,
            finding.evidence,
        )
