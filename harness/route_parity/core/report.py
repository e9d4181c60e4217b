"""A run's cells, with how they were made."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from route_parity.core.cell import Cell, Verdict
from route_parity.core.known import Entry

FORMAT = 1


class FamilyInfo(Struct, frozen=True):
    model: str
    template_sha256: str
    tokenizer_sha256: str | None
    """None where only a live server's own tokenizer was used."""
    stand_in: bool
    server_args: tuple[str, ...] = ()
    template_kwargs: dict[str, Any] = {}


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
    """They drift in another way, or have another verdict."""
    missing: tuple[str, ...]
    """Only the earlier run has them."""


def status_of(verdict: Verdict, evidence: str) -> int:
    """The exit status that one cell with this verdict earns."""
    if verdict is Verdict.SAME_COUNT:
        return 0 if evidence == "count" else 2
    return {Verdict.UNMEASURED: 2, Verdict.DRIFT: 1}.get(verdict, 0)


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
    """The failures that are about known-drift entries, and so change with that file."""

    @cached_property
    def counts(self) -> Counter[Verdict]:
        return Counter(cell.verdict for cell in self.cells)

    def status_of(self, verdict: Verdict) -> int:
        return status_of(verdict, self.run.evidence)

    @property
    def compared_nothing(self) -> bool:
        return not self.counts.keys() - {Verdict.UNSUPPORTED, Verdict.UNMEASURED, Verdict.REFUSED}

    @property
    def exit_status(self) -> int:
        if self.errors or self.compared_nothing:
            return 2
        return max(int(bool(self.failures)), *map(self.status_of, self.counts))
