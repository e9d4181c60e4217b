"""Looking for drift that no cause explains."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count

from route_parity.core.case import Case, request_text
from route_parity.core.cell import UNEXPLAINED, Cell, Verdict
from route_parity.core.errors import ParityError
from route_parity.requests.generated import sample
from route_parity.runner.caseload import Caseload
from route_parity.runner.matrix import MatrixSlot
from route_parity.runner.open_routes import Judges, OpenRoutes, open_rigs
from route_parity.runner.repro import shrink
from route_parity.runner.session import Session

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


def _explore(
    rigs: list[OpenRoutes], seed: str, deadline: float, result: Exploration, found: Callable[[Cell], None]
) -> None:
    with ThreadPoolExecutor(len(rigs)) as pool:
        for cases in _rounds(seed):
            result.requests += len(cases)
            for case, *readings in zip(cases, *pool.map(OpenRoutes.read, rigs, [cases] * len(rigs)), strict=True):
                judges: Judges = {}
                cells = [
                    (rig, cell)
                    for rig, each in zip(rigs, readings, strict=True)
                    for cell in rig.cells(case, each, judges)
                ]
                result.verdicts.update(cell.verdict for _, cell in cells)
                result.troubles.update(cell.note for _, cell in cells if cell.verdict is Verdict.UNMEASURED)
                unexplained = [(rig, cell) for rig, cell in cells if UNEXPLAINED in cell.causes]
                result.unexplained += len(unexplained)
                if unexplained:
                    rig, cell = unexplained[-1]
                    # Out of time, a family's first find is still shrunk. The others are kept as they are.
                    first = all(each.family != cell.family for each in result.finds.values())
                    shrunk = shrink(rig, cell) if first or time.monotonic() < deadline else None
                    cell = shrunk.cell if shrunk else cell
                    if result.finds.setdefault(str(cell.signature), cell) is cell:
                        found(cell)
            if time.monotonic() > deadline:
                return


def explore(session: Session, seed: int, seconds: float, found: Callable[[Cell], None]) -> Exploration:
    """Each family gets an equal share of the time that is left, and one round at least."""
    if session.engine.one_at_a_time and len(session.releases) > 1:
        raise ParityError("explore keeps its servers running: with a whole server, give one --release")
    result, end = Exploration(), time.monotonic() + seconds
    for index, family in enumerate(session.families):
        columns = [MatrixSlot(session, family, release) for release in session.releases_for(family)]
        with session.progress.step(f"Exploring {family}"), open_rigs(columns) as rigs:
            now = time.monotonic()
            _explore(rigs, f"{seed}/{family}", now + (end - now) / (len(session.families) - index), result, found)
    return result
