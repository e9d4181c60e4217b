"""Folders that are built once and then shared by every run."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import Progress
from route_parity.system import checksums
from route_parity.system.places import cache_root

ELSEWHERE = "ROUTE_PARITY_CACHE moves it, and `route-parity cache clear` empties it."
_COMPLETE = ".complete"
_failures: dict[Path, ParityError] = {}


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def cached_folder(kind: str, name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    """The folder that `build` makes. `recipe` holds all that its content depends on."""
    folder = _place(kind, name, recipe)
    with _explaining_write_errors():
        if not (folder / _COMPLETE).exists():
            with _lock(folder):
                _build_once(folder, build)
    return folder


def checked_folder(kind: str, name: str, recipe: str, build: Callable[[Path], None], progress: Progress) -> Path:
    """As `cached_folder`, for a folder that is small enough to check on each use. A damaged one is built again."""
    # A version that kept no checksums may share the cache, and its folders have the plain recipe's name.
    folder = _place(kind, name, f"checked\n{recipe}")
    damage = checksums.damage(folder)
    if damage is None:
        return folder
    was_built = os.path.lexists(folder)
    try:
        with _explaining_write_errors(), _lock(folder):
            # Another run may have built it while this one waited.
            if checksums.damage(folder):
                _build_and_replace(folder, build)
                if was_built:
                    progress.notice(f"The cached folder {folder} was damaged ({damage}), and has been built again.")
    except ParityError as error:
        if was_built:
            raise EngineError(f"{folder} is damaged ({damage}), and cannot be built again: {error}") from None
        raise
    return folder


def _place(kind: str, name: str, recipe: str) -> Path:
    return cache_root() / kind / f"{name}-{sha256(recipe)[:10]}"


@contextmanager
def _explaining_write_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EngineError(
            f"cannot write to the cache at {cache_root()}: {error.strerror or error}. {ELSEWHERE}"
        ) from None


def _build_once(folder: Path, build: Callable[[Path], None]) -> None:
    if (folder / _COMPLETE).exists():
        return
    # Built in place, because an environment cannot be moved. The marker comes last.
    _build(folder, build)
    (folder / _COMPLETE).touch()
    size(folder)


def _build_and_replace(folder: Path, build: Callable[[Path], None]) -> None:
    """Built beside its place, so that a run that is using the folder never reads a half-written file."""
    staged = folder.with_name(f"{folder.name}.partial")
    _build(staged, build)
    checksums.record(staged, folder.name)
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
    staged.rename(folder)


def _build(folder: Path, build: Callable[[Path], None]) -> None:
    if folder in _failures:
        raise _failures[folder]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        build(folder)
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, ParityError):
            _failures[folder] = error
        raise


def forget_failures() -> None:
    """Within a run, a build that failed is not tried again: with no network, each try takes many seconds."""
    _failures.clear()


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_name(f"{folder.name}.lock"))


def entries() -> list[Path]:
    """What the cache holds, known by the lock beside each folder: the root may hold a user's files too."""
    folders = (lock.with_suffix("") for lock in cache_root().glob(f"*/*-{'[0-9a-f]' * 10}.lock"))
    return sorted(folder for folder in folders if folder.is_dir())


def remove(folder: Path) -> None:
    with _lock(folder):
        (folder / _COMPLETE).unlink(missing_ok=True)
        shutil.rmtree(folder)


def size(folder: Path) -> int:
    """Kept in the marker, if the folder has one: an environment has tens of thousands of files."""
    with suppress(OSError, ValueError):
        return int((folder / _COMPLETE).read_text())
    total = sum(entry.stat(follow_symlinks=False).st_size for entry in _files(folder))
    with suppress(OSError), (folder / _COMPLETE).open("r+") as marker:
        marker.write(str(total))
    return total


def _files(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    for entry in os.scandir(folder):
        yield from _files(entry.path) if entry.is_dir(follow_symlinks=False) else [entry]
