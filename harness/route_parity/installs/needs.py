"""What an engine needs in a build's environment, for one way of running it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from route_parity.core.progress import Progress
from route_parity.installs.environment import Environment

Declared = Mapping[str, Requirement]
"""A build's own dependencies on this system, by name."""


class Wanted(NamedTuple):
    alone: list[str]
    """Installed without their dependencies, which would bring in torch."""
    whole: list[str]


class Needs(ABC):
    name: str
    """Starts the name of each of its folders in the cache."""
    purpose = ""
    """Completes "Installing SGLang 1.0.1"."""
    replacements: Sequence[str] = ()
    """Pins that win over all others."""
    never: Sequence[str] = ()
    """Not installed even where another package depends on them."""

    def python(self, progress: Progress) -> str | None:
        """The only Python that will do, if there is one."""
        return None

    def locks(self, release: str) -> Sequence[Path]:
        """For a locked release, the files that pin every package."""
        return ()

    @abstractmethod
    def wanted(self, declared: Declared, release: str) -> Wanted:
        """For any other build. `release` is the build's own, or the locked one that is most like it."""

    def leaves_out(self, name: str) -> bool:
        """Whether one's own build does without this package, though it declares it and it is not `wanted`."""
        return True

    def finish(self, env: Environment, progress: Progress) -> None:  # noqa: B027
        """Called once its packages are installed."""


def by_name(requirements: Iterable[str]) -> dict[str, Requirement]:
    """Those that apply on this system, extras aside."""
    parsed = map(Requirement, requirements)
    return {
        canonicalize_name(each.name): each
        for each in parsed
        if each.marker is None or each.marker.evaluate({"extra": ""})
    }


def as_declared(name: str, declared: Declared) -> str:
    """The package, within the build's own bounds or from its own address."""
    if name not in declared:
        return name
    wanted = declared[name]
    return f"{name} @ {wanted.url}" if wanted.url else f"{name}{wanted.specifier}"
