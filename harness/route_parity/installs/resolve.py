"""From a build's name to the build as it is now."""

from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name, parse_wheel_filename

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.labels import LATEST
from route_parity.core.progress import Progress
from route_parity.core.report import BuildKind
from route_parity.installs import git, index, sources
from route_parity.installs.builds import Build, Existing, Wheel, release_of
from route_parity.installs.names import BuildName
from route_parity.system.process import Process

_DESCRIBE = Path(__file__).with_name("guest") / "describe.py"


def resolve(name: BuildName, progress: Progress) -> Build:
    project = name.project
    match name.kind:
        case BuildKind.RELEASE:
            return release_of(project, index.published(project, progress)[-1] if name.place == LATEST else name.place)
        case BuildKind.CHECKOUT:
            return sources.checkout(project, name.label, Path(name.place), progress)
        case BuildKind.GIT:
            return sources.at_commit(project, name.label, *repository_and_commit(name, progress))
        case BuildKind.WHEEL:
            file = Path(name.place)
            version = str(parse_wheel_filename(file.name)[1])
            release = sources.sure_release(project, version)
            return Wheel(project=project, label=name.label, version=version, release=release, file=file)
        case BuildKind.ENVIRONMENT:
            return _existing(name, progress)


def repository_and_commit(name: BuildName, progress: Progress) -> tuple[Path, str]:
    """Of a git revision, or of the last commit of a checkout."""
    revision = name.revision or "HEAD"
    try:
        repository = git.mirror(name.place, revision, progress) if "://" in name.place else git.top_of(Path(name.place))
        commit = git.commit_of(repository, revision)
    except git.GitError as error:
        raise ParityError(f"cannot read the repository {name.place}: {error}") from None
    if commit is None:
        raise ParityError(f"{name.place} has no revision {revision}. In a shallow clone, fetch it first.")
    return repository, commit


def _existing(name: BuildName, progress: Progress) -> Existing:
    project, python = name.project, Path(name.place)
    try:
        with Process([python, "-B", _DESCRIBE], dialogue=True) as process:
            answer = process.ask(project.package)
    except EngineError as error:
        raise ParityError(f"{python} does not run as Python: {error}") from None
    if not answer["file"]:
        raise ParityError(f"{python} cannot import {project.package}, and nothing is installed into an environment")
    package = Path(answer["file"]).parent
    installed = {str(canonicalize_name(each)): version for each, version in answer["versions"].items()}
    version = installed.get(project.distribution)
    release = sources.sure_release(project, version)
    build = Existing(
        project=project,
        label=name.label,
        version=version,
        release=release,
        python=python,
        package=package,
        installed=installed,
        search_path=tuple(map(Path, answer["path"])),
    )
    if package.parent.name in ("site-packages", "dist-packages"):
        return build
    # An editable install keeps the version that it had when it was installed.
    tree = sources.checkout(project, name.label, package, progress)
    return replace(build, version=tree.version or version, release=None, commit=tree.commit, dirty=tree.dirty)
