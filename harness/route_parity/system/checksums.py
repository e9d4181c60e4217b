"""A list, kept in a folder, of the files that the folder was built with."""

import hashlib
import os
from pathlib import Path

import msgspec

_LIST = ".checksums"


class _Listing(msgspec.Struct):
    folder: str
    """Its name, so that the content of another folder does not pass for this one's."""
    files: dict[str, str]


def _checksums(folder: Path, prefix: str = "") -> dict[str, str]:
    found: dict[str, str] = {}
    for entry in os.scandir(folder):
        name, path = prefix + entry.name, folder / entry.name
        if entry.is_dir(follow_symlinks=False):
            found |= _checksums(path, f"{name}/")
        elif name != _LIST:
            found[name] = hashlib.sha256(path.read_bytes()).hexdigest() if entry.is_file() else "not a file"
    return found


def record(folder: Path, final_name: str) -> None:
    (folder / _LIST).write_bytes(msgspec.json.encode(_Listing(final_name, _checksums(folder))))


def damage(folder: Path) -> str | None:
    """How the folder differs from its list, in words. None if it does not."""
    try:
        listing = msgspec.json.decode((folder / _LIST).read_bytes(), type=_Listing)
        found = _checksums(folder)
    except OSError as error:
        return f"{Path(error.filename or folder).name} cannot be read"
    except (msgspec.DecodeError, UnicodeDecodeError):
        return f"{_LIST} has changed"
    if listing.folder != folder.name:
        return f"it holds the files of {listing.folder}"
    for name in sorted(listing.files.keys() | found.keys()):
        if name not in found:
            return f"{name} is missing"
        if name not in listing.files:
            return f"{name} was added"
        if found[name] != listing.files[name]:
            return f"{name} has changed"
    return None
