"""The list of causes, and the helpers that they share."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from route_parity.core.cell import UNEXPLAINED
from route_parity.core.draft import Draft
from route_parity.core.report import CauseInfo
from route_parity.core.wire import Body

Paths = Iterator[str]
F = TypeVar("F", bound=Callable[..., Paths])

AS_SENT = "The as-sent hook cures it: try `--fix as-sent`, then deploy it as docs/as-sent.md shows."
IN_THE_ROUTE = "No request avoids it: report it to whoever makes that route."
INT64 = range(-(2**63), 2**64)
USAGE_MISCOUNTED = "usage-miscounted"

CATALOG: dict[str, CauseInfo] = {
    UNEXPLAINED: CauseInfo("No known cause reproduces this difference.", "Shrink it with `repro`, and read the diff."),
    USAGE_MISCOUNTED: CauseInfo(
        "The reported prompt_tokens is not the length of the prompt.",
        "Do not bill or budget by this route's usage until it is mended.",
    ),
}


@dataclass(frozen=True, eq=False)
class Rewrite:
    """One form of a cause. It changes a draft in place, and yields each JSON path that it changed."""

    cause: str
    change: Callable[..., Paths]
    arguments: tuple[Any, ...]
    rank: int

    def apply(self, draft: Draft) -> list[str]:
        return list(self.change(draft, *self.arguments))


REWRITES: list[Rewrite] = []


def cause(name: str, explanation: str, remedy: str, forms: Iterable[Any] | None = None) -> Callable[[F], F]:
    """Register a rewrite. With `forms`, it takes one of them after the draft; SGLang's own comes first."""

    def register(change: F) -> F:
        CATALOG[name] = CauseInfo(explanation, remedy)
        for arguments in [()] if forms is None else [(form,) for form in forms]:
            REWRITES.append(Rewrite(name, change, arguments, len(REWRITES)))
        return change

    return register


def reorder(mapping: Body, first: Iterable[str]) -> bool:
    """Put these keys first, in place. Says whether that moved any."""
    ordered = {key: mapping[key] for key in first if key in mapping} | mapping
    if list(ordered) == list(mapping):
        return False
    mapping.clear()
    mapping.update(ordered)
    return True


def drop(mapping: Body, keys: Iterable[str], at: str) -> Paths:
    for key in [key for key in keys if key in mapping]:
        del mapping[key]
        yield f"{at}.{key}"


def mappings(value: Any, at: str) -> Iterator[tuple[str, Body]]:
    """Every object in a value, outermost first, with its path."""
    if isinstance(value, dict):
        yield at, value
        for key, child in value.items():
            if isinstance(child, dict | list):
                yield from mappings(child, f"{at}.{key}")
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from mappings(child, f"{at}[{index}]")


def as_floats(text: str, exact: range) -> Any:
    """JSON as read by a parser that keeps only these integers."""
    return json.loads(text, parse_int=lambda digits: int(digits) if int(digits) in exact else float(digits))


def sort_keys(value: Any, at: str) -> Paths:
    return (where for where, mapping in mappings(value, at) if reorder(mapping, sorted(mapping)))
