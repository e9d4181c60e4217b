"""A server that a running process forks on our order, so that many share one import."""

import os
import signal
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from route_parity.system.logs import Log
from route_parity.system.process import Process


class Fork:
    def __init__(
        self,
        name: str,
        parent: Process,
        directory: Path,
        order: Mapping[str, Any],
        secrets: Collection[str],
        logs: Path | None,
    ) -> None:
        """It runs in `directory`, writes to the file `log` there, and leads its own process group.

        If it fails, its log is kept in `logs`.
        """
        self.name, self._logs = name, logs
        self._log = Log((directory / "log").open("a+b"), secrets)
        try:
            self._pid: int = parent.ask({**order, "directory": str(directory)})
        except BaseException:
            self._log.file.close()
            raise

    def alive(self) -> bool:
        return psutil.pid_exists(self._pid)

    def failure_log(self) -> str:
        return self._log.of_failure(self.name, self._logs)

    def trouble(self) -> str | None:
        return None if self.alive() else f"{self.name} died. The end of its log:\n{self.failure_log()}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._log.file, suppress(ProcessLookupError):
            os.killpg(self._pid, signal.SIGKILL)
