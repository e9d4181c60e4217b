"""Looking for drift that no cause explains."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count, repeat

from route_parity.core.case import Case, request_text
from route_parity.core.cell import UNEXPLAINED, Cell, Verdict
from route_parity.requests.generated import sample
from route_parity.runner.caseload import Caseload
from route_parity.runner.judging import CaseJudge
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.opening import open_all
from route_parity.runner.session import Session
from route_parity.runner.shrinking import shrink

_ROUND = 40


@dataclass
class Exploration:
    requests: int = 0
    verdicts: Counter[Verdict] = field(default_factory=Counter)
    unexplained: int = 0
    finds: dict[str, Cell] = field(default_factory=dict)
    """Shrunk, by signature."""
    troubles: set[str] = field(default_factory=set)


def _rounds(seed: str) -> Iterator[list[Case]]:
    load = Caseload()
    for number in count():
        start = len(load.ids)
        bodies = sample(_ROUND, int.from_bytes(f"{seed}/{number}".encode()))
        load.add(Case(f"explored/{start + index}", request_text(body)) for index, body in enumerate(bodies))
        yield list(load.at(range(start, len(load.ids))))


def _cells_by_case(opened: list[OpenRoutes], cases: list[Case]) -> Iterator[list[tuple[OpenRoutes, Cell]]]:
    with ThreadPoolExecutor(len(opened)) as pool:
        by_slot = list(pool.map(OpenRoutes.read_pairs, opened, repeat(cases)))
    for case, *pairs in zip(cases, *by_slot, strict=True):
        judge = CaseJudge(case, None)
        yield [(routes, cell) for routes, each in zip(opened, pairs, strict=True) for cell in judge.cells(routes, each)]


def _explore(
    session: Session,
    opened: list[OpenRoutes],
    seed: str,
    deadline: float,
    result: Exploration,
    found: Callable[[Cell], None],
) -> None:
    for cases in _rounds(seed):
        result.requests += len(cases)
        for cells in _cells_by_case(opened, cases):
            result.verdicts.update(cell.verdict for _, cell in cells)
            result.troubles.update(cell.note for _, cell in cells if cell.verdict is Verdict.UNMEASURED)
            unexplained = [(routes, cell) for routes, cell in cells if UNEXPLAINED in cell.causes]
            result.unexplained += len(unexplained)
            if not unexplained:
                continue
            routes, cell = unexplained[-1]
            # Out of time, a family's first find is still shrunk. The others are kept as they are.
            is_first = all(each.family != cell.family for each in result.finds.values())
            if (is_first or time.monotonic() < deadline) and (shrunk := shrink(session, routes, cell)):
                cell = shrunk.cell
            if str(cell.signature) not in result.finds:
                result.finds[str(cell.signature)] = cell
                found(cell)
        if time.monotonic() > deadline:
            return


def explore(session: Session, seed: int, seconds: float, found: Callable[[Cell], None]) -> Exploration:
    """Each family gets an equal share of the time that is left, and one round at least."""
    families = session.families
    result, end = Exploration(), time.monotonic() + seconds
    for index, family in enumerate(families):
        slots = [slot for slot in session.slots if slot.family == family]
        session.check_all_fit(slots, "explore")
        with session.progress.step(f"Exploring {family}"), open_all(session, slots) as opened:
            now = time.monotonic()
            _explore(session, opened, f"{seed}/{family}", now + (end - now) / (len(families) - index), result, found)
    return result
