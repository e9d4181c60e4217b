"""Does a drift change what the model says?"""

from contextlib import suppress

from msgspec.structs import replace
from rapidfuzz.distance import Prefix

from route_parity.core.case import Case
from route_parity.core.cell import Answers, Cell
from route_parity.core.errors import EngineError
from route_parity.routes.route import Route


def compare_answers(cell: Cell, reference: Route, other: Route, case: Case, tokens: int) -> Cell:
    """Each route answers twice: greedy decoding on a busy GPU need not repeat itself."""

    def answer(route: Route) -> str | None:
        route.read_all(case.after)
        with suppress(EngineError):
            return route.answer(case.request, tokens)
        return None

    old, new, old_again, new_again = (answer(route) for route in (reference, other, reference, other))
    if old is None or new is None:
        return replace(cell, note=f"{cell.note} A route gave no output to compare.".strip())
    part_at = None if old == new else Prefix.similarity(old, new)
    return replace(cell, answers=Answers((old, new), (old, new) == (old_again, new_again), part_at))
