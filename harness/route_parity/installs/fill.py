"""The cached environment of a release, a wheel or a source tree.

One's own build starts from the pins of the locked release that is most like it, and departs from them only where it
says so. A change in a prompt is then the build's, and not that of a package that happens to be newer.
"""

import hashlib
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib.metadata import PathDistribution
from zipfile import BadZipFile
from zipfile import Path as ZipPath

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename
from packaging.version import Version

from route_parity.core.errors import EngineError
from route_parity.core.labels import as_version
from route_parity.core.progress import Progress
from route_parity.installs.addresses import content_at
from route_parity.installs.builds import Build, SourceTree, Wheel
from route_parity.installs.environment import PYTHON, Environment, environment
from route_parity.installs.needs import Declared, Needs, Wanted, as_declared, by_name
from route_parity.installs.pythons import find_python

Recipe = tuple[str, Callable[[Environment], None]]
"""All that an environment's content depends on, and what installs it."""


def environment_for(build: Build, needs: Needs, progress: Progress, more: Sequence[str] = ()) -> Environment:
    """`more` are installed too, without their dependencies."""
    if isinstance(build, SourceTree):
        name, (recipe, install) = "source", _for_source(build, needs, progress)
    elif isinstance(build, Wheel):
        name, (recipe, install) = "wheel", _for_wheel(build, needs, progress)
    else:
        name, (recipe, install) = build.label, _for_release(build, needs)

    def fill(env: Environment) -> None:
        install(env)
        if more:
            env.install("--no-deps", *more)
        if needs.replacements:
            env.install(*needs.replacements)
        needs.finish(env, progress)

    python = needs.python(progress) or _python_for(build, progress)
    title = f"{build.title} {needs.purpose}".strip()
    return environment(
        f"{needs.name}-{name}", title, " ".join([*needs.replacements, *more]) + recipe, fill, progress, python
    )


def _python_for(build: Build, progress: Progress) -> str:
    """A wheel with compiled parts runs only on the Python that it was built for."""
    tags = parse_wheel_filename(build.file.name)[3] if isinstance(build, Wheel) else ()
    versions = {f"3.{tag.abi.removeprefix('cp3')}" for tag in tags if tag.abi.startswith("cp3")}
    if not versions or f"3.{sys.version_info.minor}" in versions:
        return PYTHON
    return find_python(max(versions), build.title, progress)


def _install(env: Environment, wanted: Wanted, needs: Needs) -> None:
    # uv keeps what it has built from a folder or fetched from an address, which may have changed since.
    addressed = [name for name, each in by_name([*wanted.alone, *wanted.whole]).items() if each.url]
    fresh = [f"--reinstall-package={name}" for name in addressed]
    if wanted.alone:
        env.install("--no-deps", *fresh, *wanted.alone)
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as excluded:
        excluded.write("\n".join(needs.never))
        excluded.flush()
        env.install("--excludes", excluded.name, *fresh, *wanted.whole)


def _install_release_alone(env: Environment, distribution: str, release: str) -> Declared:
    env.install("--no-deps", "--only-binary", distribution, f"{distribution}=={release}")
    return by_name(env.requirements_of(distribution))


def _for_release(build: Build, needs: Needs) -> Recipe:
    distribution, release = build.project.distribution, build.label
    locks = needs.locks(release) if release in build.project.locked else ()

    def install(env: Environment) -> None:
        for lock in locks:
            env.install("--no-deps", "--only-binary", distribution, "-r", lock)
        if not locks:
            _install(env, needs.wanted(_install_release_alone(env, distribution, release), release), needs)

    return "".join(lock.read_text() for lock in locks) or f"{release} {needs.wanted({}, release)}", install


def _pins(build: Build, needs: Needs, release: str) -> list[str]:
    """A locked release's, less the release itself."""
    lines = (line for lock in needs.locks(release) for line in lock.read_text().splitlines())
    return [line for line in lines if not line.startswith(("#", f"{build.project.distribution}=="))]


def _allows(requirement: Requirement, pin: Requirement) -> bool:
    version = next(iter(pin.specifier)).version
    return not requirement.url and requirement.specifier.contains(version, prereleases=True)


def _departures(declared: Declared, pins: list[str]) -> list[str]:
    """The pinned packages of which the build wants another version."""
    return [name for name, pin in by_name(pins).items() if name in declared and not _allows(declared[name], pin)]


def _most_alike(build: Build, needs: Needs, declared: Declared) -> str:
    """Of the locked releases whose pins suit it equally well, the last one that is not newer than it."""
    own, locked = as_version(build.version), build.project.locked
    if own is None or own < Version(build.project.oldest):
        own = Version(locked[-1])

    def likeness(release: str) -> tuple[int, bool, Version]:
        return -len(_departures(declared, _pins(build, needs, release))), Version(release) <= own, Version(release)

    return max(locked, key=likeness)


def _dependencies(build: Build, needs: Needs, declared: Declared | None, progress: Progress) -> Recipe:
    # A wheel of a release that has no lock gets its packages as that release does.
    release = build.release or _most_alike(build, needs, declared or {})
    pins = _pins(build, needs, release) if release in build.project.locked else []
    distribution = build.project.distribution

    pinned = by_name(pins)

    def wanted(declared: Declared) -> Wanted:
        alone, whole = needs.wanted(declared, release)
        named = by_name([*alone, *whole])
        # An optional import of a package that is not there would go unnoticed, so what a fork adds is installed.
        added = [name for name in declared if name not in pinned and not needs.leaves_out(name)]
        others = [name for name in [*_departures(declared, pins), *added] if name not in named]
        return Wanted(alone, whole + [as_declared(name, declared) for name in others])

    def install(env: Environment) -> None:
        if pins:
            env.install("--no-deps", *pins)
        if declared is None:
            # It does not say what it needs, so the release does. Left there, it could be imported by mistake.
            _install(env, wanted(_install_release_alone(env, distribution, release)), needs)
            env.uninstall(distribution)
        else:
            _install(env, wanted(declared), needs)

    alone, whole = wanted(declared or {})
    contents = [content_at(each.url, progress) for each in by_name([*alone, *whole]).values() if each.url]
    return f"{release} {pins} {alone} {whole} {contents}", install


def _for_source(build: SourceTree, needs: Needs, progress: Progress) -> Recipe:
    """The code is no part of it, so an edit costs no install."""
    return _dependencies(build, needs, None if build.declared is None else by_name(build.declared), progress)


def _for_wheel(build: Wheel, needs: Needs, progress: Progress) -> Recipe:
    try:
        with build.file.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        metadata = next(each for each in ZipPath(build.file).iterdir() if each.name.endswith(".dist-info"))
    except (OSError, BadZipFile, StopIteration) as error:
        raise EngineError(f"{build.file} is not a whole wheel: {str(error) or 'it has no metadata'}") from None
    declared = PathDistribution(metadata).requires
    recipe, install_dependencies = _dependencies(build, needs, by_name(declared) if declared else None, progress)

    def install(env: Environment) -> None:
        install_dependencies(env)
        # uv knows a wheel that it has unpacked before by its path and time alone.
        env.install("--no-deps", "--no-cache", build.file)

    return f"{digest} {recipe}", install
