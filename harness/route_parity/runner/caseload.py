"""The cases of a run, and the globs that choose among them."""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import translate
from pathlib import Path

from route_parity.core.case import Case
from route_parity.core.errors import InputError, ParityError, unknown
from route_parity.requests.catalog import case_files, cases_with_files
from route_parity.requests.key_order_variants import KeyOrderVariants
from route_parity.runner.settings import Settings
from route_parity.system.disk_list import DiskList
from route_parity.system.places import BUILTIN_CASES

_MOST_ERRORS = 100


class Caseload:
    """Every case that the settings offer, before any glob."""

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self.ids: list[str] = []
        self.errors: list[str] = []
        self._cases = DiskList(Case)
        self._variants = KeyOrderVariants(lambda position: self._cases[position].request)
        self._digest = hashlib.sha256()
        self._built_in: frozenset[str] = frozenset()
        self.add(cases)

    @classmethod
    def of(cls, settings: Settings) -> "Caseload":
        if not settings.requests:
            own_paths = [Path(each) for each in settings.case_paths]
            cases, own_files = cases_with_files([BUILTIN_CASES, *own_paths]), case_files(own_paths)
            load = cls(case for _, case in cases)
            load._built_in = frozenset(case.id for file, case in cases if file not in own_files)
            return load
        from route_parity.requests.files import read_requests

        load, unreadable = cls(), Counter[str]()

        def note(error: InputError) -> None:
            unreadable["entries"] += 1
            if len(load.errors) < _MOST_ERRORS:
                load.errors.append(str(error))

        for path, name in zip(settings.requests, request_names(settings.requests), strict=True):
            load.add(read_requests(Path(path), name, note))
        if not load.ids:
            raise ParityError("\n".join(load.errors[:5]) or "there is no request to run")
        if more := unreadable["entries"] - len(load.errors):
            load.errors.append(f"{more:,} more entries are unreadable")
        return load

    def add(self, cases: Iterable[Case]) -> None:
        for case in cases:
            self._cases.append(self._variants.with_earlier(case, len(self.ids)))
            self._digest.update(f"{case.id}{case.after}{case.request}".encode())
            self.ids.append(case.id)

    def is_own(self, case_id: str) -> bool:
        return case_id not in self._built_in

    @property
    def sha256(self) -> str:
        return self._digest.hexdigest()

    def at(self, positions: Iterable[int]) -> Iterator[Case]:
        return (self._cases[position] for position in positions)


def request_names(paths: Sequence[str]) -> list[str]:
    """A file's cases are named for its stem, and for its folder too where two stems are the same."""
    stems = Counter(Path(path).stem for path in paths)
    names = [
        Path(path).stem if stems[Path(path).stem] == 1 else f"{Path(path).resolve().parent.name}-{Path(path).name}"
        for path in paths
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ParityError(f"two request files would both be called {repeated[0]}: give each once, or rename one")
    return names


def matching(pattern: str, ids: Sequence[str]) -> list[int]:
    """An id selects itself; else a glob what it matches, and the start of an id all that are under it."""
    if pattern in ids:
        return [ids.index(pattern)]
    glob = re.compile(f"{translate(pattern)}|{translate(pattern.rstrip('/') + '/*')}")
    return [position for position, each in enumerate(ids) if glob.match(each)]


@dataclass(frozen=True)
class Selector:
    """One `--case`: a glob over case ids, or over cell ids."""

    family: str
    release: str
    positions: list[int]
    route: str = "*"


def selector(pattern: str, ids: Sequence[str], routes: Sequence[str], labels: Container[str]) -> Selector:
    """`labels` are those of the builds that the run names."""
    if positions := matching(pattern, ids):
        return Selector("*", "*", positions)
    family, release, case, *_ = [*pattern.split("/", 2), "*", "*"]
    # Only where there are several does a cell's id end in its route.
    compared = routes[1:] if len(routes) > 2 else []
    route = next((each for each in compared if case.endswith(f"/{each}")), "*")
    if route != "*":
        case = case.removesuffix(f"/{route}")
    if "/" in pattern and (release in labels or re.match(r"[\d*]|latest$|unknown$", release)):
        if positions := matching(case, ids):
            return Selector(family, release, positions, route)
        pattern = case
    elif case in ids:
        raise ParityError(f"{release} is not one of this run's builds: give that build with --release")
    nearest = unknown("case", pattern, list(ids[:5000])).partition("; choose from")[0]
    raise ParityError(f"{nearest} (`route-parity list cases` shows the ids)")
