"""A build as the user wrote it: its kind, where it is and its label. Nothing here runs a program or needs a network."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from route_parity.core.errors import ParityError
from route_parity.core.labels import LATEST, as_version, is_name
from route_parity.core.report import BuildKind
from route_parity.installs.git import REVISION_URL
from route_parity.installs.project import Project

_COMMIT = re.compile(r"[0-9a-f]{11,}")


@dataclass(frozen=True)
class BuildName:
    project: Project
    kind: BuildKind
    label: str
    place: str
    """A release's version, a repository, or the absolute path of a checkout's package, a wheel or a Python."""
    revision: str = ""
    folder_name: str = ""
    """Of the folder above it, which tells it from another build with the same label."""


def _as_label(words: str, kind: BuildKind) -> str:
    name = re.sub(r"[^\w.+-]+", "-", words).strip(".-")
    return name if is_name(name) else f"{kind}-{name}".rstrip("-")


def _release(project: Project, version: Version) -> BuildName:
    if version < Version(project.oldest):
        raise ParityError(f"{project.title} {version} is too old: {project.oldest} is the first that can be run")
    return BuildName(project, BuildKind.RELEASE, str(version), str(version))


def _git_revision(project: Project, text: str, base: Path) -> BuildName:
    found = REVISION_URL.fullmatch(text)
    if not found or found["revision"] == "" or (found["revision"] or "").startswith("-"):
        raise ParityError(f"{text} is not a git revision: write one like git+file:///src/{project.package}@main")
    repository, revision = found["repository"], found["revision"] or "HEAD"
    if repository.startswith("file://"):
        repository = str((base / Path(unquote(repository.removeprefix("file://"))).expanduser()).resolve())
    where = Path(repository)
    short = revision[:10] if _COMMIT.fullmatch(revision) else revision
    label = _as_label(f"{where.name.removesuffix('.git')}-{short}", BuildKind.GIT)
    return BuildName(project, BuildKind.GIT, label, repository, revision, where.parent.name)


def _wheel(project: Project, path: Path) -> BuildName:
    try:
        distribution, version, _, _ = parse_wheel_filename(path.name)
    except InvalidWheelFilename:
        raise ParityError(f"{path.name} is not named as a wheel is: give it the name that it was built with") from None
    if distribution != project.distribution:
        raise ParityError(f"{path.name} is a wheel of {distribution}, not of {project.distribution}")
    # Still a version, so that a known-drift entry's range applies, yet never the release's own label.
    label = f"{version}.wheel" if version.local else f"{version}+wheel"
    folder = path.parent.parent if path.parent.name == "dist" else path.parent
    return BuildName(project, BuildKind.WHEEL, label, str(path), folder_name=folder.name)


def _checkout(project: Project, package: Path) -> BuildName:
    if package.parent.name in ("site-packages", "dist-packages"):
        raise ParityError(f"{package} is installed in an environment: give that environment, or its python")
    root = project.root_of(package)
    label = _as_label(root.name, BuildKind.CHECKOUT)
    return BuildName(project, BuildKind.CHECKOUT, label, str(package), folder_name=root.parent.name)


def _environment(project: Project, python: Path) -> BuildName:
    # An environment's python is a link to another, which does not have its packages.
    python = python.parent.resolve() / python.name
    root = python.parent.parent
    label = _as_label(root.name, BuildKind.ENVIRONMENT)
    return BuildName(project, BuildKind.ENVIRONMENT, label, str(python), folder_name=root.parent.name)


def _on_disk(project: Project, path: Path) -> BuildName | None:
    if path.is_dir():
        if package := project.package_in(path.resolve()):
            return _checkout(project, package)
        return _environment(project, path / "bin/python") if (path / "bin/python").is_file() else None
    if path.suffix == ".whl":
        return _wheel(project, path.resolve())
    return _environment(project, path) if path.name.startswith("python") else None


def is_release(text: str) -> bool:
    return text == LATEST or as_version(text) is not None


def relative_to(base: Path, text: str) -> str:
    """The same build, for one who is not in the folder `base`."""
    if is_release(text) or not text or base == Path():
        return text
    if found := re.fullmatch(r"git\+file://([^/~].*)", text):
        return f"git+file://{base.absolute() / found[1]}"
    if text.startswith("git+"):
        return text
    return os.path.join(base, os.path.expanduser(text))  # noqa: PTH111, PTH118 - a Path would drop the `./` of `./1.0.1`


def build_name(project: Project, text: str) -> BuildName:
    if text == LATEST:
        return BuildName(project, BuildKind.RELEASE, LATEST, LATEST)
    if version := as_version(text):
        return _release(project, version)
    if text.startswith("git+"):
        return _git_revision(project, text, Path.cwd())
    path = Path(text).expanduser()
    if not os.path.exists(path):  # noqa: PTH110 - the text may be too long for a path
        raise ParityError(
            f"{text!r} is not a build of {project.title}: there is no such file or folder. Give a version such as "
            f"{project.locked[-1]}, `latest`, a checkout, a wheel, git+URL@REVISION or an environment."
        )
    if name := _on_disk(project, path):
        return name
    raise ParityError(
        f"{text} is not a build of {project.title}: not a checkout that holds the {project.package} package, "
        "a wheel, or an environment with bin/python"
    )


def _with_folder(name: BuildName) -> BuildName:
    if name.kind is BuildKind.WHEEL:
        return replace(name, label=".".join([name.label, *re.findall(r"[a-z0-9]+", name.folder_name.lower())]))
    return replace(name, label=_as_label(f"{name.folder_name}-{name.label}", name.kind))


def told_apart(names: Iterable[BuildName]) -> dict[BuildName, BuildName]:
    """Each of a run's builds, with a label of its own. Those that share one get their folder's name too."""
    alike: dict[str, list[BuildName]] = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[name.label].append(name)
    apart = {name: _with_folder(name) if len(group) > 1 else name for group in alike.values() for name in group}
    owners: dict[str, BuildName] = {}
    for name in apart.values():
        other = owners.setdefault(name.label, name)
        if other is not name:
            first, second = (f"{each.place}@{each.revision}".rstrip("@") for each in (other, name))
            raise ParityError(
                f"{first} and {second} would both be labelled {name.label}: move one, or name a commit by its hash"
            )
    return apart
