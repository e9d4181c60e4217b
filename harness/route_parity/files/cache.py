"""Folders that are built once and then shared by every run."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import FileLock

from route_parity.files.places import cache_root

_COMPLETE = ".complete"


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def cached_folder(kind: str, name: str, recipe: str, build: Callable[[Path], None]) -> Path:
    """The folder that `build` makes. `recipe` holds all that its content depends on."""
    folder = cache_root() / kind / f"{name}-{sha256(recipe)[:10]}"
    if not (folder / _COMPLETE).exists():
        with _lock(folder):
            if not (folder / _COMPLETE).exists():
                # Built in place, because an environment cannot be moved. The marker comes last.
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                try:
                    build(folder)
                except BaseException:
                    shutil.rmtree(folder, ignore_errors=True)
                    raise
                (folder / _COMPLETE).touch()
    return folder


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
    return sum(entry.stat(follow_symlinks=False).st_size for entry in _files(folder))


def _files(folder: Path | str) -> Iterator[os.DirEntry[str]]:
    for entry in os.scandir(folder):
        yield from _files(entry.path) if entry.is_dir(follow_symlinks=False) else [entry]
