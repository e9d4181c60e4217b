"""The baseline: what each route gave for each request when it was accepted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from msgspec import Struct

from route_parity.core.cell import Output
from route_parity.core.labels import release_order
from route_parity.gate.place import Place
from route_parity.gate.set_up import USUAL, Facts, flags_of


class Slot(NamedTuple):
    """A place, under one set-up."""

    place: Place
    set_up: str


class Excuse(Struct, frozen=True, array_like=True):
    """Why it is acceptable that a request is not compared."""

    reason: str
    expires: date | None = None


class Record(Struct, frozen=True):
    case: str
    """For the reader. A record is found by its request."""
    outputs: tuple[Output, ...]
    causes: tuple[str, ...] = ()
    """Those that it shows, and those that it has shown and whose known-drift entries are not yet removed."""
    excuse: Excuse | None = None


class SlotInfo(Struct, frozen=True):
    facts: Facts
    turn: int = 0
    """Of two set-ups, the one that was accepted later has the higher."""


class Found(NamedTuple):
    slot: Slot
    record: Record


def _route_on_release(place: Place, side: int) -> str:
    route = place.routes.split(",")[side]
    return route if "@" in route else f"{route}@{place.release}"


def of_same_pair(records: Sequence[Found], slot: Slot) -> Found | None:
    """The record under this set-up, or else under the nearest set-up and release that has one."""
    return next((each for each in records if each.slot.place.routes == slot.place.routes), None)


def of_same_route(records: Sequence[Found], slot: Slot, side: int) -> tuple[Slot, Output] | None:
    """What one of the slot's routes gave on the same release, in whichever pair it was recorded."""
    wanted = _route_on_release(slot.place, side)
    for each, record in records:
        for recorded_side, output in ((1, record.outputs[-1]), (0, record.outputs[0])):
            if _route_on_release(each.place, recorded_side) == wanted:
                return each, output
    return None


class Baseline:
    def __init__(self) -> None:
        self.slots: dict[Slot, SlotInfo] = {}
        self.records: defaultdict[Slot, dict[str, Record]] = defaultdict(dict)
        """By request key."""
        self._nearest: dict[Slot, list[Slot]] = {}

    def __iter__(self) -> Iterator[tuple[Slot, str, Record]]:
        for slot, records in self.records.items():
            for request_key, record in records.items():
                yield slot, request_key, record

    def has_pair_of(self, slot: Slot) -> bool:
        return any(each.place.routes == slot.place.routes for each in self._slots_of_family(slot))

    def find(self, slot: Slot, request_key: str) -> Found | None:
        return of_same_pair(self.find_all(slot, request_key), slot)

    def find_all(self, slot: Slot, request_key: str) -> list[Found]:
        """The family's records of a request, on any routes, release and set-up. The nearest first."""
        slots = self._slots_of_family(slot)
        return [Found(each, self.records[each][request_key]) for each in slots if request_key in self.records[each]]

    def has_family(self, family: str) -> bool:
        return any(each.place.family == family for each in self.slots)

    def _slots_of_family(self, wanted: Slot) -> list[Slot]:
        """The nearest first."""

        def nearness(slot: Slot) -> tuple[object, ...]:
            release, wanted_release = (release_order(each.place.release) for each in (slot, wanted))
            return (
                slot.place.release == wanted.place.release,
                release <= wanted_release,
                release,
                slot.set_up == wanted.set_up,
                flags_of(slot.set_up) == flags_of(wanted.set_up),
                slot.set_up == USUAL,
                self.slots[slot].turn,
                slot,
            )

        if wanted not in self._nearest:
            alike = (each for each in self.slots if each.place.family == wanted.place.family)
            self._nearest[wanted] = sorted(alike, key=nearness, reverse=True)
        return self._nearest[wanted]
