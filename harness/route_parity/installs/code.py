"""The files of a build's packages: their hash, and the bytecode that Python makes of them."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from route_parity.core.errors import EngineError
from route_parity.system.cache import cached_folder, sha256
from route_parity.system.text import replacing

Digests = dict[str, str]
"""Each file's SHA-256, by its path from the package's parent."""

_DIGESTS = "digests.json"


def _is_code(name: str) -> bool:
    """Editors and tools keep their own files beside it."""
    return not (name.startswith((".", "#")) or name.endswith("~") or name == "__pycache__")


def _files(folder: str) -> Iterator[str]:
    with os.scandir(folder) as entries:
        for entry in filter(lambda each: _is_code(each.name), entries):
            if entry.is_dir():
                yield from _files(entry.path)
            elif entry.is_file():
                yield entry.path


def digests(package: Path) -> Digests:
    found, start = {}, len(str(package)) - len(package.name)
    try:
        for path in _files(str(package)):
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123 - making thousands of Paths is slow
                found[path[start:]] = hashlib.sha256(file.readall()).hexdigest()
    except OSError as error:
        raise EngineError(f"cannot read {error.filename}: {error.strerror}") from None
    return found


def code_hash(packages: Sequence[Digests]) -> str:
    """The same for the same files, wherever they are and however they came there."""
    return sha256(json.dumps(packages, sort_keys=True))


def last_changes(packages: Sequence[Path]) -> dict[str, int]:
    """Differs after any edit, also one that has been undone."""
    with suppress(OSError):
        return {path: os.stat(path).st_ctime_ns for each in packages for path in _files(str(each))}  # noqa: PTH116
    return {}


def bytecode_folder(packages: dict[Path, Digests], search_path: Sequence[Path]) -> Path:
    """For PYTHONPYCACHEPREFIX, so that Python writes nothing beside the user's code.

    Python takes a file for unchanged if it has the same size and the same second, as it may after `git checkout` or in
    an image with fixed timestamps. So what may have been compiled from other content is removed first.
    """
    try:
        folder = cached_folder("bytecode", "python", "", lambda _: None)
        for package, now in packages.items():
            _remove_other_content(folder / package.relative_to(package.anchor), now)
        for entry in search_path:
            _remove_older(folder, entry)
    except (OSError, EngineError):
        # The cache is read-only. Python finds no bytecode under this path, and compiles on each start.
        return Path(os.devnull)
    return folder


def _source_name(compiled: str) -> str:
    return f"{compiled.partition('.')[0]}.py"


def _remove_other_content(compiled: Path, now: Digests) -> None:
    before: Digests = {}
    with suppress(FileNotFoundError, ValueError):
        before = json.loads((compiled / _DIGESTS).read_bytes())
    if before == now:
        return
    for file in compiled.rglob("*.pyc"):
        source = str(file.relative_to(compiled.parent).with_name(_source_name(file.name)))
        if source not in now or before.get(source) != now[source]:
            file.unlink(missing_ok=True)
    with replacing(compiled / _DIGESTS) as out:
        json.dump(now, out)


def _remove_older(folder: Path, sources: Path) -> None:
    """For code that is too much to hash. Unlike a file's mtime, its ctime cannot be set back."""
    for file in (folder / sources.relative_to(sources.anchor)).rglob("*.pyc"):
        source = Path(sources.anchor, file.parent.relative_to(folder), _source_name(file.name))
        with suppress(FileNotFoundError):
            if source.stat().st_ctime_ns >= file.stat().st_mtime_ns:
                file.unlink()
