"""What a folder of source says of itself: its packages, version, commit and dependencies."""

import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name
from packaging.version import Version

from route_parity.core.errors import InputError, ParityError
from route_parity.core.labels import as_version
from route_parity.core.progress import Progress
from route_parity.core.report import BuildKind
from route_parity.installs import git
from route_parity.installs.addresses import with_source
from route_parity.installs.builds import SourceTree
from route_parity.installs.project import Project
from route_parity.system.cache import cached_folder
from route_parity.system.text import read_text

_VERSION_LINE = re.compile(r"""^__version__ = (?:version = )?["'](.+)["']""", re.MULTILINE)


def sure_release(project: Project, version: str | None) -> str | None:
    """A development version is counted from the last tag that its builder had, which may be any release, or none."""
    parsed = as_version(version)
    if parsed is None or parsed.is_devrelease or parsed.local or parsed < Version(project.oldest):
        return None
    return str(parsed)


@dataclass(frozen=True)
class _Pyproject:
    version: str | None = None
    dependencies: tuple[str, ...] | None = None
    entry_points: str = ""


def _read_pyproject(file: Path, content: dict[str, Any]) -> _Pyproject:
    table, sources = content["project"], content.get("tool", {}).get("uv", {}).get("sources", {})
    dependencies = None
    if "dependencies" in table:
        dependencies = tuple(with_source(each, sources, file.parent) for each in table["dependencies"])
    lines = []
    for group, entries in table.get("entry-points", {}).items():
        lines += [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    return _Pyproject(str(table["version"]) if "version" in table else None, dependencies, "\n".join(lines))


def _pyproject(project: Project, package: Path) -> _Pyproject:
    """Empty if no file describes this package."""
    for file in (folder / "pyproject.toml" for folder in package.parents[:2]):
        try:
            content = tomllib.loads(read_text(file)) if file.is_file() else {}
            if canonicalize_name(content.get("project", {}).get("name", "")) == project.distribution:
                return _read_pyproject(file, content)
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(file, None, str(error)) from None
    return _Pyproject()


def _left_by_a_build(package: Path) -> str | None:
    file = package / "_version.py"
    found = _VERSION_LINE.search(read_text(file)) if file.is_file() else None
    return found[1] if found else None


def _source_tree(project: Project, kind: BuildKind, label: str, package: Path, tagged: str | None) -> SourceTree:
    companions = (project.package_in(project.root_of(package), name) for name in project.companions)
    described = _pyproject(project, package)
    return SourceTree(
        project=project,
        kind=kind,
        label=label,
        version=described.version or tagged or _left_by_a_build(package),
        packages=(package, *filter(None, companions)),
        declared=described.dependencies,
        entry_points=described.entry_points,
    )


def checkout(project: Project, label: str, package: Path, progress: Progress) -> SourceTree:
    """As it is now, uncommitted edits included."""
    commit = None
    try:
        if git.tracks(package / "__init__.py"):
            commit = git.commit_of(package, "HEAD")
    except git.GitError as error:
        if "not a git repository" not in str(error):
            progress.notice(f"The commit of {label} is not known: {error}")
    tree = _source_tree(project, BuildKind.CHECKOUT, label, package, commit and git.described(package, commit))
    return replace(tree, commit=commit, dirty=git.has_changes(tree.packages)) if commit else tree


def at_commit(project: Project, label: str, repository: Path, commit: str, folder: Path | None = None) -> SourceTree:
    """Its files are written into `folder`, or else kept in the cache."""
    if folder is None:
        folder = cached_folder("sources", project.distribution, commit, lambda to: git.export(repository, commit, to))
    else:
        git.export(repository, commit, folder)
    package = project.package_in(folder)
    if package is None:
        raise ParityError(f"commit {commit[:10]} of {repository} does not hold the {project.package} package")
    if submodules := git.submodules(repository, commit, package.parent.relative_to(folder)):
        raise ParityError(
            f"{submodules[0]} is a submodule, whose files a git revision does not have: "
            "check the revision out with its submodules, and give that folder"
        )
    tree = _source_tree(project, BuildKind.GIT, label, package, git.described(repository, commit))
    return replace(tree, commit=commit, dirty=False)


def metadata_folder(tree: SourceTree) -> Path:
    """What an install would have written beside its packages. An engine finds its plugins through that."""
    name, version = tree.project.distribution, str(as_version(tree.version) or "0.0.0.dev0")

    def write(folder: Path) -> None:
        info = folder / f"{name.replace('-', '_')}-{version}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
        (info / "entry_points.txt").write_text(tree.entry_points, encoding="utf-8")

    return cached_folder("metadata", name, f"{version}\n{tree.entry_points}", write)
