"""The gate: which drift a known-drift file accounts for, and which of its entries no longer hold."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import product
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from route_parity.analysis.causes import CATALOG
from route_parity.core.cell import UNEXPLAINED, Cell, Verdict
from route_parity.core.errors import InputError, unknown
from route_parity.core.known import Entry
from route_parity.core.report import RunInfo
from route_parity.files.yaml import YamlFile

Place = tuple[str, str, str]
"""Routes, family and release."""


class KnownFile(Struct, frozen=True):
    known: tuple[Entry, ...] = ()


def entries_in(file: YamlFile) -> tuple[Entry, ...]:
    entries = file.typed(file.root, KnownFile).known
    for entry, node in zip(entries, file.items(file.fields(file.root)["known"]) if entries else (), strict=True):
        if entry.cause not in CATALOG:
            raise file.error(file.fields(node)["cause"], unknown("cause", entry.cause, list(CATALOG)))
    return entries


def load(path: Path | str | None) -> tuple[Entry, ...]:
    if path and not Path(path).exists():
        raise InputError(path, None, "no such known-drift file; run without it, then `accept` writes it")
    return entries_in(YamlFile(path)) if path else ()


def place_of(cell: Cell) -> Place:
    """A route is named without its URL, which changes, and without the release that the cell already has."""
    names = (re.sub("=.*", "", route).removesuffix(f"@{cell.release}") for route in cell.routes)
    return ",".join(names), cell.family, cell.release


def drift_keys(cell: Cell) -> list[tuple[str, str | None]]:
    """The cause and signature that an entry must have, for each of the cell's causes."""
    return [(cause, cell.signature if cause == UNEXPLAINED else None) for cause in cell.causes]


def _holds_at(entry: Entry, place: Place) -> bool:
    routes, family, release = place
    return entry.routes.replace(" ", "") == routes and entry.has_family(family) and entry.has_release(release)


class Gate:
    """Judges cells one at a time, and remembers what it needs to judge the entries afterwards."""

    def __init__(self, entries: Sequence[Entry], today: date) -> None:
        self._entries, self._today = entries, today
        self._by_key: dict[tuple[str, str | None], list[Entry]] = defaultdict(list)
        for entry in entries:
            self._by_key[entry.cause, entry.signature].append(entry)
        self._used: set[Entry] = set()
        self._verdicts: dict[Place, set[Verdict]] = defaultdict(set)
        self._unexplained: set[Place] = set()

    def accepting(self, key: tuple[str, str | None], place: Place) -> Entry | None:
        matching = [entry for entry in self._by_key.get(key, ()) if _holds_at(entry, place)]
        self._used.update(matching)
        return next((entry for entry in matching if not entry.expired(self._today)), None)

    def judge(self, cell: Cell) -> Cell:
        place = place_of(cell)
        self._verdicts[place].add(cell.verdict)
        if not cell.drifts:
            return cell
        entries = [self.accepting(key, place) for key in drift_keys(cell)]
        if None in entries:
            if UNEXPLAINED in cell.causes:
                self._unexplained.add(place)
            accepted = tuple(entry.cause for entry in entries if entry)
            return replace(cell, verdict=Verdict.DRIFT, accepted=(), known_causes=accepted)
        reasons = tuple(dict.fromkeys(entry.reason for entry in entries if entry))
        return replace(cell, verdict=Verdict.KNOWN, accepted=reasons, known_causes=())

    def stale(self, run: RunInfo, errors: Sequence[str]) -> dict[Entry, str]:
        """The entries that the cells so far show to have expired or to be gone, and what to say of each."""
        found = {}
        for entry in self._entries:
            places = [place for place in self._verdicts if _holds_at(entry, place)]
            covered = bool(places) and not errors and self._covers(entry, places, run)
            if entry.expired(self._today) and (covered or entry in self._used):
                found[entry] = f"Known drift {entry} expired on {entry.expires}: extend it or remove it."
            elif covered and entry not in self._used:
                found[entry] = f"Known drift {entry} is gone: remove it, or run `accept --prune`."
        return found

    def _covers(self, entry: Entry, places: list[Place], run: RunInfo) -> bool:
        scope = run.scope
        verdicts = {verdict for place in places for verdict in self._verdicts[place]}
        # The drift could hide in a cell whose prompts were not read, or whose difference has no proof.
        if verdicts & {Verdict.UNMEASURED, Verdict.SAME_COUNT} or verdicts == {Verdict.UNSUPPORTED}:
            return False
        if run.shard or run.engine != scope.usual_engine or self._unexplained.intersection(places):
            return False
        families = scope.usual_families if "*" in entry.families else entry.families
        releases = {release for release in scope.usual_releases if entry.has_release(release)}
        releases |= {release for release in entry.releases if release[0].isdigit()}
        return (
            set(families) <= set(scope.families)
            and set(product(families, releases)) <= {place[1:] for place in places}
            and _has_cases(scope.cases, entry.seen_in or scope.usual_cases)
        )


def _has_cases(run: Sequence[str], needed: Iterable[str]) -> bool:
    return all(each in run or ("*" in run and not each.startswith(("requests:", "path:"))) for each in needed)
