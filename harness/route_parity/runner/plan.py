"""Which cells a run has, and in which order."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec.structs import replace

from route_parity.core.errors import ParityError
from route_parity.core.report import Shard
from route_parity.runner.caseload import Caseload, Selector, request_names, selector
from route_parity.runner.matrix import MatrixSlot, columns_of
from route_parity.runner.route_specs import parse_routes
from route_parity.runner.session import Session
from route_parity.runner.settings import Settings


@dataclass(frozen=True)
class Job:
    """The cells of one engine."""

    column: MatrixSlot
    positions: Sequence[int]
    """Of its cases in the caseload."""
    routes: Sequence[int]
    """The routes that are compared with the reference."""

    @property
    def size(self) -> int:
        return len(self.positions) * len(self.routes)


def parse_shard(text: str | None) -> Shard | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ParityError(f"--shard takes I/N with I from 1 to N, not {text!r}")
    return Shard(int(found[1]), int(found[2]))


def share(count: int, shard: Shard) -> slice:
    """A shard's stretch of `count` things."""
    return slice(-(-count * (shard.index - 1) // shard.count), -(-count * shard.index // shard.count))


def selectors(settings: Settings, load: Caseload) -> list[Selector]:
    routes = [str(spec) for spec in parse_routes(settings.routes)]
    chosen = [selector(pattern, load.ids, routes) for pattern in settings.cases]
    return chosen or [Selector("*", "*", list(range(len(load.ids))))]


def narrowed(settings: Settings, chosen: Sequence[Selector]) -> Settings:
    """Cell ids may name families and releases that are not among the default ones."""

    def named(values: list[str]) -> tuple[str, ...]:
        return () if any(re.search(r"[*?\[]", each) for each in values) else tuple(dict.fromkeys(values))

    specs = parse_routes(settings.routes)
    if not (settings.url or any(spec.url for spec in specs) or settings.families or settings.models):
        settings = replace(settings, families=named([each.family for each in chosen]))
    if not (settings.url or any(spec.pinned for spec in specs[1:]) or settings.releases):
        settings = replace(settings, releases=named([each.release for each in chosen]))
    return settings


def jobs(session: Session, chosen: Sequence[Selector]) -> list[Job]:
    found, idle = [], {id(each): each for each in chosen}
    for column in columns_of(session):
        wanted = [
            (route, each)
            for route in range(1, len(session.routes))
            for each in chosen
            if fnmatchcase(column.family, each.family)
            and (fnmatchcase(column.release_of(route), each.release) or each.release == "latest")
            and each.route in ("*", session.names[route])
        ]
        if wanted:
            for _, each in wanted:
                idle.pop(id(each), None)
            lists = list({id(each): each.positions for _, each in wanted}.values())
            positions = lists[0] if len(lists) == 1 else sorted(set().union(*lists))
            found.append(Job(column, positions, sorted({route for route, _ in wanted})))
    for each in idle.values():
        raise ParityError(f"--case {each.family}/{each.release}/... is not among this run's families and releases")
    if shard := parse_shard(session.settings.shard):
        # Release by release, so that a shard builds few environments.
        releases = list(dict.fromkeys(job.column.release for job in found))
        by_release = sorted(range(len(found)), key=lambda index: releases.index(found[index].column.release))
        return [found[index] for index in sorted(by_release[share(len(found), shard)])]
    return found


def restricted(planned: Sequence[Job], load: Caseload, ids: Container[str]) -> list[Job]:
    """Without the cases that have none of these cells."""

    def wanted(job: Job, position: int) -> bool:
        return any(job.column.cell_id(load.ids[position], route) in ids for route in job.routes)

    kept = (Job(job.column, [each for each in job.positions if wanted(job, each)], job.routes) for job in planned)
    return [job for job in kept if job.positions]


def case_sets(settings: Settings) -> tuple[str, ...]:
    """Names for the cases that these settings choose; see `Scope.cases`."""
    if not settings.requests:
        return (*(settings.cases or ["*"]), *(f"path:{Path(each).name}" for each in settings.case_paths))
    return tuple(":".join(["requests", name, *settings.cases]) for name in request_names(settings.requests))
