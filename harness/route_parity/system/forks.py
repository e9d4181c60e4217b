"""A server that a running process forks on our order, so that many share one import."""

import os
import signal
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from route_parity.system.process import Process, tail


class Fork:
    def __init__(
        self, name: str, parent: Process, directory: Path, order: Mapping[str, Any], secrets: Collection[str]
    ) -> None:
        """It runs in `directory`, writes to the file `log` there, and leads its own process group."""
        self.name, self._secrets = name, secrets
        self._log = (directory / "log").open("a+b")
        try:
            self._pid: int = parent.ask({**order, "directory": str(directory)})
        except BaseException:
            self._log.close()
            raise

    def alive(self) -> bool:
        return psutil.pid_exists(self._pid)

    def log_tail(self) -> str:
        return tail(self._log, secrets=self._secrets)

    def trouble(self) -> str | None:
        return None if self.alive() else f"{self.name} died. The end of its log:\n{self.log_tail()}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._log, suppress(ProcessLookupError):
            os.killpg(self._pid, signal.SIGKILL)
