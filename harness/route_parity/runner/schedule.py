"""Measuring jobs side by side."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack

from route_parity.checks.prompt.judge import Finding
from route_parity.core.case import Case
from route_parity.core.cell import Cell, Verdict
from route_parity.core.reading import Reading
from route_parity.runner.caseload import Caseload
from route_parity.runner.open_routes import STARTS_AT_ONCE, Judges, OpenRoutes, open_rigs
from route_parity.runner.plan import Job
from route_parity.runner.session import Session
from route_parity.system import process

_BATCH_CASES = 50
_BATCH_CHARACTERS = 1_000_000
# About 300 MB each.
_MOST_SERVERS = 16

Batch = list[Case]


def _batches(cases: Iterator[Case]) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for case in cases:
        batch.append(case)
        size += len(case.request)
        if len(batch) == _BATCH_CASES or size > _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class Schedule:
    """A family's releases run together, so that each request is rendered and explained once for all."""

    def __init__(
        self,
        session: Session,
        jobs: Sequence[Job],
        load: Caseload,
        emit: Callable[[int, Cell], None],
        inspect: Callable[[OpenRoutes], None] = lambda rig: None,
    ) -> None:
        """`emit` gets each cell with its place in the report, one call at a time. `inspect` gets each open rig."""
        self._inspect = inspect
        self._session, self._jobs, self._load, self._emit = session, jobs, load, emit
        self._cases_done = [0] * len(jobs)
        self._lock = threading.Lock()
        self._abandoned = False

    def run(self) -> None:
        """On an interrupt, the cells that are left are emitted as unmeasured before it goes on."""
        groups = self._groups()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        width = max(map(len, groups), default=1)
        # More servers than cores, so that one group's start-up overlaps another's requests.
        at_once = 1 if self._session.engine.one_at_a_time else max(2, min(2 * cores, _MOST_SERVERS) // width)
        pool = ThreadPoolExecutor(at_once)
        try:
            for finished in as_completed([pool.submit(self._measure, group) for group in groups]):
                finished.result()
        except BaseException as error:
            self._abandon(fill=isinstance(error, KeyboardInterrupt))
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _groups(self) -> list[list[int]]:
        width = 1 if self._session.engine.one_at_a_time else STARTS_AT_ONCE
        groups: list[list[int]] = []
        for index, job in enumerate(self._jobs):
            last = self._jobs[index - 1]
            if (
                groups
                and len(groups[-1]) < width
                and (last.column.family, last.positions) == (job.column.family, job.positions)
            ):
                groups[-1].append(index)
            else:
                groups.append([index])
        return groups

    def _measure(self, group: list[int]) -> None:
        with open_rigs([self._jobs[index].column for index in group]) as rigs, ExitStack() as stack:
            readers = [ThreadPoolExecutor(1) for _ in group]
            for reader in readers:
                stack.callback(reader.shutdown, wait=False, cancel_futures=True)
            for rig in rigs:
                self._inspect(rig)
            # The engines read one batch while the one before it is judged.
            pending = None
            for batch in _batches(self._load.at(self._jobs[group[0]].positions)):
                if self._abandoned:
                    return
                reads = [reader.submit(rig.read, batch) for reader, rig in zip(readers, rigs, strict=True)]
                if pending:
                    self._judge(group, rigs, *pending)
                pending = (batch, reads)
            if pending:
                self._judge(group, rigs, *pending)

    def _judge(
        self, group: list[int], rigs: list[OpenRoutes], batch: Batch, reads: list[Future[list[tuple[Reading, ...]]]]
    ) -> None:
        for case, *readings in zip(batch, *(read.result() for read in reads), strict=True):
            judges: Judges = {}
            for index, rig, each in zip(group, rigs, readings, strict=True):
                cells = rig.cells(case, each, judges)
                with self._lock:
                    if not self._abandoned:
                        self._put(index, [cells[route - 1] for route in self._jobs[index].routes])

    def _put(self, index: int, cells: list[Cell]) -> None:
        for offset, cell in enumerate(cells):
            self._emit((index << 32) + self._cases_done[index] * len(cells) + offset, cell)
        self._cases_done[index] += 1

    def _abandon(self, *, fill: bool) -> None:
        with self._lock:
            self._abandoned = True
        self._session.engine.close()
        if fill:
            process.stop_all()
        finding = Finding(Verdict.UNMEASURED, note="the run was interrupted")
        for index, job in enumerate(self._jobs if fill else ()):
            for position in job.positions[self._cases_done[index] :]:
                self._put(index, [job.column.cell(self._load.ids[position], route, finding) for route in job.routes])
