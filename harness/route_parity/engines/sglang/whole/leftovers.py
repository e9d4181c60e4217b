"""Files in /dev/shm that a server removes only when it exits by itself, and ours are killed."""

from contextlib import suppress
from pathlib import Path

import psutil

_SHARED = Path("/dev/shm")


def unlink_shared_memory(directory: Path) -> None:
    """Of the started server that runs in `directory`. What it has mapped stays valid."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, FileNotFoundError):
            if not directory.samefile(child.cwd()):
                continue
            regions = [line.split() for line in Path(f"/proc/{child.pid}/maps").read_text().splitlines()]
            # By inode: a semaphore is mapped under a name that it no longer has.
            inodes = {int(region[4]) for region in regions if region[5:] and region[5].startswith("/dev/shm/")}
            mapped = [*_SHARED.glob("sglang_loads_*"), *_SHARED.glob("sem.mp-*")]
            openmp = _SHARED.glob(f"__KMP_REGISTERED_LIB_{child.pid}_*")
            for file in [*(each for each in mapped if each.stat().st_ino in inodes), *openmp]:
                file.unlink()
