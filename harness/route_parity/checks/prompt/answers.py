"""Does a drift change what the model says?"""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Protocol

from msgspec.structs import replace
from rapidfuzz.distance import Prefix

from route_parity.core.case import Case
from route_parity.core.cell import Answers, Cell
from route_parity.core.errors import EngineError
from route_parity.core.lookup import find
from route_parity.core.reading import Reading
from route_parity.core.template_input import has_media, objects
from route_parity.core.wire import Body

Speaker = Callable[[], str | None]


class Route(Protocol):
    is_template: bool

    def read_all(self, requests: Sequence[str]) -> list[Reading]: ...

    def answer(self, request: str, tokens: int) -> str | None: ...

    def continuation(self, ids: Sequence[int], tokens: int) -> str | None: ...


def compare_answers(cell: Cell, reference: Route, other: Route, case: Case, tokens: int) -> Cell:
    """Only the prompt may differ between the two outputs, so each route's own ids are continued alike.

    Where a route hides its ids, or its server takes none, the routes themselves answer.
    """
    routes, body = (reference, other), json.loads(case.request)
    answers = None if has_media(body) else _twice([_by_ids(route, case, tokens) for route in routes])
    if answers is None and reference.is_template != other.is_template and _has_grammar(body):
        return _noted(cell, "The outputs were not compared: only one route would follow the request's grammar.")
    answers = answers or _twice([partial(_by_route, route, case, tokens) for route in routes])
    return replace(cell, answers=answers) if answers else _noted(cell, "A route gave no output to compare.")


def _twice(speakers: Sequence[Speaker]) -> Answers | None:
    """Each answers twice: greedy decoding on a busy GPU need not repeat itself."""
    texts = []
    with suppress(EngineError):
        for speak in (*speakers, *speakers):
            if (text := speak()) is None:
                return None
            texts.append(text)
        old, new = texts[:2]
        return Answers((old, new), texts[:2] == texts[2:], None if old == new else Prefix.similarity(old, new))
    return None


def _by_ids(route: Route, case: Case, tokens: int) -> Speaker:
    ids = route.read_all([*case.after, case.request])[-1].ids
    return lambda: None if ids is None else route.continuation(ids, tokens)


def _by_route(route: Route, case: Case, tokens: int) -> str | None:
    route.read_all(case.after)
    return route.answer(case.request, tokens)


def _has_grammar(body: Body) -> bool:
    return bool(
        find([body], ("response_format", "type")) not in (None, "text")
        or body.get("tool_choice") not in (None, "auto", "none")
        or any(find([tool], ("function", "strict")) for tool in objects(body.get("tools")))
        or body.get("regex")
        or body.get("ebnf")
    )


def _noted(cell: Cell, note: str) -> Cell:
    return replace(cell, note=f"{cell.note} {note}".strip())
