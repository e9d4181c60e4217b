"""A build: one engine's code at one version."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from route_parity.core.report import BuildKind
from route_parity.installs.project import Project


@dataclass(frozen=True, kw_only=True)
class Build:
    project: Project
    kind: BuildKind
    label: str
    version: str | None = None
    """What it says of itself. A source tree's tags and files are often older than its code."""
    release: str | None = None
    """Its version, where that is sure enough to say what it cannot serve. Without one it is tried on everything."""
    commit: str | None = None
    dirty: bool | None = None

    @property
    def title(self) -> str:
        return f"{self.project.title} {self.label}"


@dataclass(frozen=True, kw_only=True)
class Release(Build):
    kind: BuildKind = BuildKind.RELEASE


@dataclass(frozen=True, kw_only=True)
class Wheel(Build):
    kind: BuildKind = BuildKind.WHEEL
    file: Path


@dataclass(frozen=True, kw_only=True)
class SourceTree(Build):
    """A checkout, or the files of a git revision."""

    packages: tuple[Path, ...]
    """The project's own, then its companions."""
    declared: tuple[str, ...] | None
    """The dependencies in its pyproject.toml, if it has one."""
    entry_points: str = ""
    """Those of its pyproject.toml, as an installed package's `entry_points.txt` has them."""


@dataclass(frozen=True, kw_only=True)
class Existing(Build):
    """An environment that is already there."""

    kind: BuildKind = BuildKind.ENVIRONMENT
    python: Path
    package: Path
    installed: Mapping[str, str] = field(compare=False)
    """Versions, by package."""
    search_path: tuple[Path, ...]


def release_of(project: Project, version: str) -> Release:
    return Release(project=project, label=version, version=version, release=version)
