"""Which cells a run has, and in which order."""

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from math import ceil
from pathlib import Path

from route_parity.core.errors import ParityError
from route_parity.core.labels import LATEST
from route_parity.core.progress import SILENT, Progress
from route_parity.core.report import Shard
from route_parity.runner.caseload import Caseload, Selector, request_names, selector
from route_parity.runner.matrix import MatrixSlot
from route_parity.runner.options import Options, build_choice
from route_parity.runner.session import Session, open_session
from route_parity.runner.settings import Settings


@dataclass(frozen=True)
class Job:
    """The cells of one slot."""

    slot: MatrixSlot
    positions: Sequence[int]
    """Of its cases in the caseload."""
    routes: Sequence[int]
    """The routes that are compared with the reference."""

    @property
    def size(self) -> int:
        return len(self.positions) * len(self.routes)


def share(count: int, shard: Shard) -> slice:
    """A shard's stretch of `count` things."""
    return slice(ceil(count * (shard.index - 1) / shard.count), ceil(count * shard.index / shard.count))


def selectors(patterns: Sequence[str], options: Options, load: Caseload) -> list[Selector]:
    routes = [route.name for route in options.routes]
    chosen = [selector(pattern, load.ids, routes, options.labels) for pattern in patterns]
    return chosen or [Selector("*", "*", list(range(len(load.ids))))]


def _named(values: list[str]) -> tuple[str, ...]:
    """Empty if any is a glob."""
    return () if any(re.search(r"[*?\[]", each) for each in values) else tuple(dict.fromkeys(values))


def narrowed(options: Options, chosen: Sequence[Selector]) -> Options:
    """Cell ids may name families and releases that are not among the default ones."""
    is_live = options.url or any(route.url for route in options.routes)
    if not (is_live or options.families or options.models.models):
        options = replace(options, families=_named([each.family for each in chosen]))
    if not (options.url or any(route.pinned for route in options.routes[1:]) or options.builds):
        options = replace(options, builds=tuple(map(build_choice, _named([each.release for each in chosen]))))
    return options


def _selects(chosen: Selector, slot: MatrixSlot, route: int) -> bool:
    target = slot.targets[route]
    return (
        fnmatchcase(slot.family, chosen.family)
        and (fnmatchcase(target.release, chosen.release) or chosen.release == LATEST)
        and chosen.route in ("*", target.name)
    )


def _job(slot: MatrixSlot, chosen: Sequence[Selector]) -> Job | None:
    routes = [route for route in range(1, len(slot.targets)) if any(_selects(each, slot, route) for each in chosen)]
    lists = [each.positions for each in chosen if any(_selects(each, slot, route) for route in routes)]
    if not lists:
        return None
    # One list is shared by all the jobs, since a log's is long.
    return Job(slot, lists[0] if len(lists) == 1 else sorted(set().union(*lists)), routes)


def jobs(slots: Sequence[MatrixSlot], chosen: Sequence[Selector]) -> list[Job]:
    found = [job for slot in slots if (job := _job(slot, chosen))]
    for each in chosen:
        if not any(_selects(each, job.slot, route) for job in found for route in job.routes):
            raise ParityError(f"--case {each.family}/{each.release}/... is not among this run's families and releases")
    return found


def of_shard(planned: Sequence[Job], shard: Shard) -> list[Job]:
    """Cut release by release, so that a shard builds few environments."""
    releases = list(dict.fromkeys(job.slot.release for job in planned))
    by_release = sorted(range(len(planned)), key=lambda index: releases.index(planned[index].slot.release))
    return [planned[index] for index in sorted(by_release[share(len(planned), shard)])]


def restricted(planned: Sequence[Job], load: Caseload, ids: Container[str]) -> list[Job]:
    """Without the cases that have none of these cells."""

    def wanted(job: Job, position: int) -> bool:
        return any(job.slot.cell_id(load.ids[position], route) in ids for route in job.routes)

    kept = (Job(job.slot, [each for each in job.positions if wanted(job, each)], job.routes) for job in planned)
    return [job for job in kept if job.positions]


def case_sets(settings: Settings) -> tuple[str, ...]:
    """Names for the cases that these settings choose; see `Scope.cases`."""
    if not settings.requests:
        return (*(settings.cases or ["*"]), *(f"path:{Path(each).name}" for each in settings.case_paths))
    return tuple(":".join(["requests", name, *settings.cases]) for name in request_names(settings.requests))


@contextmanager
def planned(
    options: Options, patterns: Sequence[str], load: Caseload, progress: Progress = SILENT
) -> Iterator[tuple[Session, list[Job]]]:
    """The open session and the jobs of a run. `patterns` are those of `--case`."""
    chosen = selectors(patterns, options, load)
    with open_session(narrowed(options, chosen), progress) as session:
        whole = jobs(session.slots, chosen)
        yield session, of_shard(whole, options.shard) if options.shard else whole
