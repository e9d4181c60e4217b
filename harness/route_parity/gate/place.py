"""Where a cell is, as known drift and the baseline name it."""

from functools import lru_cache
from typing import NamedTuple

from route_parity.core.cell import Cell
from route_parity.core.known import Entry


class Place(NamedTuple):
    routes: str
    family: str
    release: str


def place_of(cell: Cell) -> Place:
    return _place(cell.routes, cell.family, cell.release)


@lru_cache(maxsize=1024)
def _place(routes: tuple[str, str], family: str, release: str) -> Place:
    """A route is named without its URL, which changes, and without the release that the cell already has."""
    names = (route.partition("=")[0].removesuffix(f"@{release}") for route in routes)
    return Place(",".join(names), family, release)


def holds_at(entry: Entry, place: Place) -> bool:
    same_routes = entry.routes.replace(" ", "") == place.routes
    return same_routes and entry.has_family(place.family) and entry.has_release(place.release)
