"""Measuring jobs side by side."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack

from route_parity.checks.prompt.judge import Finding
from route_parity.core.case import Case
from route_parity.core.cell import Cell, Verdict
from route_parity.runner.caseload import Caseload
from route_parity.runner.judging import CaseJudge
from route_parity.runner.open_routes import OpenRoutes, Pair
from route_parity.runner.opening import STARTS_AT_ONCE, open_all
from route_parity.runner.plan import Job
from route_parity.runner.session import Session
from route_parity.system import process
from route_parity.system.machine import cores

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


def _go_together(first: Job, second: Job) -> bool:
    return first.slot.family == second.slot.family and first.positions == second.positions


class Schedule:
    """A family's releases run together, so that each request is rendered and explained once for all."""

    def __init__(
        self,
        session: Session,
        jobs: Sequence[Job],
        load: Caseload,
        emit: Callable[[int, Cell], None],
        inspect: Callable[[OpenRoutes], None] = lambda routes: None,
    ) -> None:
        """`emit` gets the number of a job and its next cell, one call at a time. `inspect` gets each open slot."""
        self._inspect = inspect
        self._session, self._jobs, self._load, self._emit = session, jobs, load, emit
        self._cases_done = [0] * len(jobs)
        self._lock = threading.Lock()
        self._abandoned = False

    def run(self) -> None:
        """On an interrupt, the cells that are left are emitted as unmeasured before it goes on."""
        groups = self._groups()
        width = max(map(len, groups), default=1)
        # More servers than cores, so that one group's start-up overlaps another's requests.
        at_once = self._session.slots_at_once or max(2, min(2 * cores(), _MOST_SERVERS) // width)
        pool = ThreadPoolExecutor(at_once)
        try:
            for finished in as_completed([pool.submit(self._measure, group) for group in groups]):
                finished.result()
        except KeyboardInterrupt:
            self._abandon()
            process.stop_all()
            self._emit_the_rest()
            raise
        except BaseException:
            self._abandon()
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _groups(self) -> list[list[int]]:
        # Where there is room for few, none waits for another to start.
        width = 1 if self._session.slots_at_once else STARTS_AT_ONCE
        groups: list[list[int]] = []
        for index, job in enumerate(self._jobs):
            if groups and len(groups[-1]) < width and _go_together(self._jobs[index - 1], job):
                groups[-1].append(index)
            else:
                groups.append([index])
        return groups

    def _measure(self, group: list[int]) -> None:
        with open_all(self._session, [self._jobs[index].slot for index in group]) as opened, ExitStack() as stack:
            readers = [ThreadPoolExecutor(1) for _ in group]
            for reader in readers:
                stack.callback(reader.shutdown, wait=False, cancel_futures=True)
            for routes in opened:
                self._inspect(routes)
            # The engines read one batch while the one before it is judged.
            pending = None
            for batch in _batches(self._load.at(self._jobs[group[0]].positions)):
                if self._abandoned:
                    return
                reads = [reader.submit(each.read_pairs, batch) for reader, each in zip(readers, opened, strict=True)]
                if pending:
                    self._judge(group, opened, *pending)
                pending = (batch, reads)
            if pending:
                self._judge(group, opened, *pending)

    def _judge(
        self, group: list[int], opened: list[OpenRoutes], batch: Batch, reads: list[Future[list[list[Pair]]]]
    ) -> None:
        for case, *by_job in zip(batch, *(read.result() for read in reads), strict=True):
            judge = CaseJudge(case, self._session.measure.generate)
            for index, routes, pairs in zip(group, opened, by_job, strict=True):
                cells = judge.cells(routes, pairs)
                with self._lock:
                    if not self._abandoned:
                        self._emit_case(index, [cells[route - 1] for route in self._jobs[index].routes])

    def _emit_case(self, index: int, cells: list[Cell]) -> None:
        for cell in cells:
            self._emit(index, cell)
        self._cases_done[index] += 1

    def _abandon(self) -> None:
        with self._lock:
            self._abandoned = True
        for launcher in self._session.launchers:
            launcher.close()

    def _emit_the_rest(self) -> None:
        finding = Finding(Verdict.UNMEASURED, note="the run was interrupted")
        for index, job in enumerate(self._jobs):
            for position in job.positions[self._cases_done[index] :]:
                self._emit_case(
                    index, [job.slot.cell(self._load.ids[position], route, finding) for route in job.routes]
                )
