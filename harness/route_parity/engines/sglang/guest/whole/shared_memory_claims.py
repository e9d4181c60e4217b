"""Names each file that this process may make in /dev/shm, so that `system/tether.py` can remove it.

A server removes them only when it exits by itself, and ours are killed. Once one has crashed, nothing else tells its
files from those of another.
"""

import _posixshmem  # type: ignore[import-not-found]
import functools
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from after_import import after_import

_SHARED = Path("/dev/shm")


def _claim(name: str) -> None:
    # A server that is being ended has lost its scratch folder.
    with suppress(OSError), Path(os.environ["ROUTE_PARITY_SHARED_MEMORY"]).open("ab", buffering=0) as claims:
        claims.write(f"{os.getpid()} {name}\n".encode())


def _claim_if_new(name: str) -> None:
    if not (_SHARED / name).exists():
        _claim(name)


def _claim_openmp() -> None:
    """LLVM's and Intel's OpenMP make this one as they load."""
    _claim_if_new(f"__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}")


def _claim_segments() -> None:
    """Those of `multiprocessing.shared_memory`."""
    shm_open = _posixshmem.shm_open

    def claiming(path: str, flags: int, mode: int = 0o777) -> Any:
        if flags & os.O_CREAT:
            _claim_if_new(path.lstrip("/"))
        return shm_open(path, flags, mode)

    _posixshmem.shm_open = claiming


def _claim_semaphores(tracker: Any) -> None:
    """Only the process that has made a semaphore registers it."""
    register = tracker.register

    @functools.wraps(register)
    def claiming(name: str, rtype: str) -> None:
        if rtype == "semaphore":
            _claim(f"sem.{name.lstrip('/')}")
        register(name, rtype)

    tracker.register = claiming


def _claim_load_snapshots(module: Any) -> None:
    path_for = getattr(module, "shm_path_for", None)
    if path_for is None:
        return

    @functools.wraps(path_for)
    def claiming(*args: Any, **kwargs: Any) -> Any:
        path = path_for(*args, **kwargs)
        _claim_if_new(Path(path).name)
        return path

    module.shm_path_for = claiming


def claim_shared_memory() -> None:
    _claim_openmp()
    os.register_at_fork(after_in_child=_claim_openmp)
    _claim_segments()
    after_import("multiprocessing.resource_tracker", _claim_semaphores)
    after_import("sglang.srt.managers.load_snapshot", _claim_load_snapshots)
