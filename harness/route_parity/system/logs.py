"""A child process's log: its end for a message, and all of it for whoever must find the cause."""

import os
import re
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import IO

from route_parity.core.secrets import hide_in_urls, scrub
from route_parity.system.text import replacing

SERVER_LOGS = "server-logs"
_TAIL_BYTES = 1 << 16


class Log:
    def __init__(self, file: IO[bytes] | None = None, secrets: Collection[str] = ()) -> None:
        """`secrets` are hidden wherever it is shown or kept."""
        self.file = file or tempfile.TemporaryFile()  # noqa: SIM115
        self._secrets = secrets
        self._kept: Path | None = None

    def end(self, size: int = _TAIL_BYTES) -> str:
        """As it was written."""
        start = max(0, os.fstat(self.file.fileno()).st_size - size)
        return os.pread(self.file.fileno(), size, start).decode(errors="replace").strip()

    def _public(self, text: str) -> str:
        return hide_in_urls(scrub(text, self._secrets))

    def tail(self, noise: re.Pattern[str] | None = None) -> str:
        # Hidden before lines are cut, since half a secret would not be found.
        lines = self._public(self.end()).splitlines()
        return "\n".join([line[:500] for line in lines if not (noise and noise.match(line))][-15:])

    def of_failure(self, name: str, folder: Path | None, noise: re.Pattern[str] | None = None) -> str:
        """Its tail, after keeping all of it in `folder`, under a file name made from the server's `name`."""
        if folder and not self._kept:
            path = folder / (re.sub(r"[^\w.+]+", "-", name)[:200] + ".log")
            # The failure itself matters more than a full disk does.
            with suppress(OSError):
                with replacing(path) as out:
                    out.write(self._public(self.end(os.fstat(self.file.fileno()).st_size)) + "\n")
                self._kept = path
        return self.tail(noise) if self._kept is None else f"(All of it is in {self._kept}.)\n{self.tail(noise)}"


def clear_logs(folder: Path) -> None:
    """An earlier run's would pass for this one's."""
    for path in folder.glob("*.log"):
        path.unlink()
