"""What this machine has to give. A container sees the host's cores and memory, so its cgroup's limits count too."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's own and those above it, of cgroup version 1 or 2. A container may see only the topmost."""
    with suppress(OSError):
        for line in _MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (_CGROUPS / controllers / each for each in (own, *own.parents))


def _numbers(folder: Path, *files: str) -> list[int]:
    """None at all where a file is missing, or says "max" for no limit."""
    try:
        return [int(word) for file in files for word in (folder / file).read_text().split()]
    except (OSError, ValueError):
        return []


def cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _cgroups("cpu"):
        match _numbers(group, "cpu.max") or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period] if quota > 0:
                limits.append(math.ceil(quota / period))
    return min(limits)


def _file_cache(group: Path) -> int:
    """It counts as used, but the kernel gives it up on demand."""
    try:
        counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    except (OSError, ValueError):
        return 0
    return sum(int(counts.get(f"total_{name}", counts.get(name, 0))) for name in ("active_file", "inactive_file"))


def available_memory() -> int:
    """In bytes."""
    limits = [psutil.virtual_memory().available]
    for group in _cgroups("memory"):
        version_2 = _numbers(group, "memory.max", "memory.current")
        match version_2 or _numbers(group, "memory.limit_in_bytes", "memory.usage_in_bytes"):
            case [limit, used]:
                limits.append(max(0, limit - used + _file_cache(group)))
    return min(limits)
