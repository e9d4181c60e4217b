"""Users' own requests, in the forms that people hold them. Nothing in a file is executed or contacted."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from route_parity.core import wire
from route_parity.core.case import Case
from route_parity.core.errors import InputError, ParityError
from route_parity.requests.files.entry import UNREADABLE
from route_parity.requests.files.forms import file_entries
from route_parity.system.text import replacing

_HELD_ERRORS = 1000


def read_requests(path: Path, name: str, on_error: Callable[[InputError], None]) -> Iterator[Case]:
    """Yield the case `name`, or `name/1`, `name/2`... A bad entry keeps its number and goes to `on_error`.

    Raises InputError, while iterating, if the file gives no request at all.
    """
    entries = file_entries(path)
    first = list(islice(entries, 2))
    if not first:
        raise InputError(path, None, "there is no request in this file")
    # Errors wait for the first good entry, so that a file of the wrong kind gets one message.
    held: list[InputError] = []
    readable = False
    for number, entry in enumerate(chain(first, entries), 1):
        if isinstance(entry, InputError):
            held.append(entry)
        else:
            readable = True
        if readable or number > _HELD_ERRORS:
            for error in held:
                on_error(error)
            held.clear()
        if isinstance(entry, str):
            yield Case(f"{name}/{number}" if len(first) > 1 else name, entry)
    if not readable:
        raise held[0] if held else InputError(path, None, f"none of its {number:,} entries is a request")


def save_requests(source: BinaryIO, title: str, path: Path) -> None:
    """As JSON Lines, which hold the bodies and nothing else: a pasted command has keys in its headers."""
    with tempfile.NamedTemporaryFile() as whole, replacing(path) as out:
        shutil.copyfileobj(source, whole)
        whole.flush()
        try:
            for entry in file_entries(Path(whole.name)):
                if isinstance(entry, InputError):
                    entry = wire.dumps({UNREADABLE: str(entry).replace(whole.name, title)})
                print(entry, file=out)
        except InputError as error:
            raise ParityError(str(error).replace(whole.name, title)) from None
    path.chmod(0o600)
