"""Work that all formats share."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

from route_parity.core.report import Report

T = TypeVar("T")


def once_per_report(make: Callable[[Report], T]) -> Callable[[Report], T]:
    """The result is kept for as long as the report lives, and so must not refer to it."""
    made: dict[int, T] = {}

    @wraps(make)
    def once(report: Report) -> T:
        if id(report) not in made:
            made[id(report)] = make(report)
            weakref.finalize(report, made.pop, id(report))
        return made[id(report)]

    return once
