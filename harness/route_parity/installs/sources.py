"""What a folder of source says of itself: its packages, version, commit and dependencies."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from route_parity.core.errors import InputError, ParityError
from route_parity.core.labels import as_version
from route_parity.core.progress import Progress
from route_parity.core.report import BuildKind
from route_parity.installs import git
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


def _pyproject(project: Project, package: Path) -> tuple[Path, dict[str, Any]] | None:
    """The file that describes this package, and its `project` table."""
    for folder in package.parents[:2]:
        file = folder / "pyproject.toml"
        if not file.is_file():
            continue
        try:
            table = tomllib.loads(read_text(file)).get("project", {})
            for each in table.get("dependencies", ()):
                Requirement(each)
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(file, None, str(error)) from None
        if canonicalize_name(str(table.get("name"))) == project.distribution:
            return file, table
    return None


def _written_version(project: Project, package: Path) -> tuple[Path, str] | None:
    """A file that has the version, and the version."""
    if (described := _pyproject(project, package)) and "version" in described[1]:
        return described[0], str(described[1]["version"])
    file = package / "_version.py"
    found = _VERSION_LINE.search(read_text(file)) if file.is_file() else None
    return (file, found[1]) if found else None


def _source_tree(project: Project, kind: BuildKind, label: str, package: Path) -> SourceTree:
    companions = (project.package_in(project.root_of(package), name) for name in project.companions)
    described, written = _pyproject(project, package), _written_version(project, package)
    dependencies = described[1].get("dependencies") if described else None
    version = written[1] if written else None
    return SourceTree(
        project=project,
        kind=kind,
        label=label,
        version=version,
        release=sure_release(project, version),
        packages=(package, *filter(None, companions)),
        declared=None if dependencies is None else tuple(dependencies),
    )


def checkout(project: Project, label: str, package: Path, progress: Progress) -> SourceTree:
    """As it is now, uncommitted edits included."""
    tree = _source_tree(project, BuildKind.CHECKOUT, label, package)
    try:
        commit = git.commit_of(package, "HEAD") if git.tracks(package / "__init__.py") else None
    except git.GitError as error:
        if "not a git repository" not in str(error):
            progress.notice(f"The commit of {label} is not known: {error}")
        return tree
    if commit is None:
        return tree
    described, written = _pyproject(project, package), _written_version(project, package)
    if written is None or not git.tracks(written[0]):
        # An install wrote the file, perhaps many commits ago.
        tree = replace(tree, version=git.described(package, commit) or tree.version, release=None)
    code = [*tree.packages, described[0]] if described else tree.packages
    return replace(tree, commit=commit, dirty=git.has_changes(code))


def at_commit(project: Project, label: str, repository: Path, commit: str, folder: Path | None = None) -> SourceTree:
    """Its files are written into `folder`, or else kept in the cache."""
    if folder is None:
        folder = cached_folder("sources", project.distribution, commit, lambda to: git.export(repository, commit, to))
    else:
        git.export(repository, commit, folder)
    package = project.package_in(folder)
    if package is None:
        raise ParityError(f"commit {commit[:10]} of {repository} does not hold the {project.package} package")
    tree = _source_tree(project, BuildKind.GIT, label, package)
    return replace(tree, version=tree.version or git.described(repository, commit), commit=commit, dirty=False)
