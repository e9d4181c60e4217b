"""Run a command so that it, and all that it starts, ends when the harness does.

Usage: tether.py LIFELINE_FD SCRATCH_DIR COMMAND...

The harness holds the other end of the lifeline pipe. The kernel closes it however the harness ends,
SIGKILL included.

A command may list files of its own in /dev/shm, to be removed then: a line `PID NAME` for each, in the file
`shared-memory` of its scratch folder.
"""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

SHARED_MEMORY_CLAIMS = "shared-memory"
_PR_SET_CHILD_SUBREAPER = 36


def end_descendants() -> None:
    import psutil

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        with suppress(ChildProcessError):
            os.wait()


def remove_shared_memory(claims: Path) -> None:
    with suppress(OSError):
        # What follows the last line is unfinished, and so names some other file.
        for line in claims.read_text().split("\n")[:-1]:
            pid, _, name = line.partition(" ")
            # Ours have all ended. A file that is named for a pid belongs to whoever has that pid now.
            if f"_{pid}_" in name and Path("/proc", pid).exists():
                continue
            with suppress(OSError):
                Path("/dev/shm", Path(name).name).unlink()


def main(lifeline: str, scratch: str, *command: str) -> None:
    if sys.platform == "linux":
        # Orphans become our children, so a server that starts its own session is still found.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    status = 127
    try:
        child = subprocess.Popen(command)
        signal.signal(signal.SIGTERM, lambda *_: child.kill())

        def watch_lifeline() -> None:
            os.read(int(lifeline), 1)
            child.kill()

        threading.Thread(target=watch_lifeline, daemon=True).start()
        status = child.wait()
    except OSError as error:
        print(error, file=sys.stderr)
    finally:
        end_descendants()
        remove_shared_memory(Path(scratch, SHARED_MEMORY_CLAIMS))
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main(*sys.argv[1:])
