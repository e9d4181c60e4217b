"""A run's cells, with how they were made."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from route_parity.core.cell import CHANGED, UNCOMPARED, Cell, Verdict
from route_parity.core.known import Entry

FORMAT = 1
THIS_REPORT = "REPORT.json"
"""Stands for the report's own path in a command, since a report does not know where it is kept."""


class FamilyInfo(Struct, frozen=True):
    model: str
    template_sha256: str
    tokenizer_sha256: str | None
    """None where only a live server's own tokenizer was used."""
    stand_in: bool
    server_args: tuple[str, ...] = ()
    template_kwargs: dict[str, Any] = {}


class BuildKind(StrEnum):
    RELEASE = "release"
    CHECKOUT = "checkout"
    WHEEL = "wheel"
    GIT = "git"
    ENVIRONMENT = "environment"


class BuildInfo(Struct, frozen=True):
    """Exactly what ran."""

    engine: str
    kind: BuildKind
    version: str | None
    commit: str | None
    dirty: bool | None
    """Its code differed from the commit's. None where there is no commit."""
    sha256: str
    """Of the names and contents of its packages' files."""


class Shard(Struct, frozen=True):
    index: int
    count: int


class Scope(Struct, frozen=True):
    """What a run covered, beside what it covers when no flag narrows it."""

    families: tuple[str, ...] = ()
    """Of the whole run, where this report is one shard of it."""
    cases: tuple[str, ...] = ("*",)
    """Globs over the case files, `path:NAME` for each of the user's own, and `requests:NAME` for each request file."""
    cases_sha256: str = ""
    usual_families: tuple[str, ...] = ()
    usual_releases: tuple[str, ...] = ()
    usual_cases: tuple[str, ...] = ("*",)
    usual_engine: str = "weightless"


class RunInfo(Struct, frozen=True, kw_only=True):
    started: str
    """ISO 8601, UTC."""
    versions: dict[str, str]
    """Of this tool, Python and the libraries that render the reference."""
    engine: str
    routes: tuple[str, ...]
    releases: tuple[str, ...]
    families: dict[str, FamilyInfo]
    builds: dict[str, BuildInfo] = {}
    """By label, those that the run started."""
    environments: dict[str, dict[str, str]] = {}
    """For each environment that was used, the packages that bear on a prompt."""
    flags: dict[str, Any] = {}
    """The settings that differ from their defaults, without secrets."""
    evidence: Literal["ids", "count"] = "ids"
    shard: Shard | None = None
    labels: tuple[str, ...] = ()
    """One sentence for each thing that stood in for the real one."""
    scope: Scope = Scope()
    known: tuple[Entry, ...] = ()
    """The known-drift file's entries, so that merged shards are judged as one run would be."""


class GateInfo(Struct, frozen=True):
    """What it takes, beside the cells and the known-drift entries, to judge merged shards as one run."""

    set_up: str = ""
    """Empty for the usual one: no flag changed what the config file says of the servers."""
    witnesses: tuple[int, ...] = ()
    """For each entry, how many of the baseline's records have shown its cause."""


class CauseInfo(Struct, frozen=True):
    explanation: str
    remedy: str


class Changes(Struct, frozen=True):
    """Cell ids, by how they differ from an earlier run."""

    since: str
    """When the earlier run started."""
    new: tuple[str, ...]
    """They drift now, and did not drift or did not exist."""
    fixed: tuple[str, ...]
    """They drifted, and match now."""
    changed: tuple[str, ...]
    """They drift in another way, have another verdict, or give another prompt or refusal."""
    missing: tuple[str, ...]
    """Only the earlier run has them."""


def status_of(standing: str, evidence: str) -> int:
    """The exit status that one cell with this verdict or standing earns."""
    if standing == Verdict.SAME_COUNT:
        return 0 if evidence == "count" else 2
    if standing == Verdict.UNMEASURED:
        return 2
    return 1 if standing in (Verdict.DRIFT, CHANGED, UNCOMPARED) else 0


@dataclass(frozen=True)
class Report:
    run: RunInfo
    cells: Collection[Cell]
    """In a fixed order. They may live on disk: walk them, do not copy them into a list."""
    causes: dict[str, CauseInfo] = field(default_factory=dict)
    """Each cause that a cell names, `unexplained` included."""
    errors: tuple[str, ...] = ()
    """What kept the run from being whole, such as unreadable requests. Exit status 2."""
    failures: tuple[str, ...] = ()
    """What fails the gate beside drift, such as stale known-drift entries. Exit status 1."""
    changes: Changes | None = None
    stale: tuple[str, ...] = ()
    """The failures that are the gate's, and so change with the known-drift file."""
    gate: GateInfo | None = None
    """None in a report that was stored without it."""

    @cached_property
    def _tallies(self) -> Counter[tuple[Verdict, str]]:
        return Counter((cell.verdict, cell.standing) for cell in self.cells)

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return Counter(verdict for verdict, _ in self._tallies.elements())

    @cached_property
    def standings(self) -> Counter[str]:
        return Counter(standing for _, standing in self._tallies.elements())

    def status_of(self, standing: str) -> int:
        return status_of(standing, self.run.evidence)

    @property
    def compared_nothing(self) -> bool:
        return not self.counts.keys() - {Verdict.UNSUPPORTED, Verdict.UNMEASURED, Verdict.REFUSED}

    @property
    def exit_status(self) -> int:
        if self.errors or self.compared_nothing:
            return 2
        return max(int(bool(self.failures)), *map(self.status_of, self.standings))
