"""Whether there is room to install builds with their CUDA dependencies."""

import shutil
from collections.abc import Collection
from pathlib import Path

from route_parity.core.labels import LATEST
from route_parity.core.report import BuildKind
from route_parity.engines.sglang.whole.cuda import CudaNeeds
from route_parity.installs.environment import uv
from route_parity.installs.names import BuildName
from route_parity.system import cache
from route_parity.system.places import cache_root

# At the least, so that no host is refused that has room: 0.5.20 takes 9 GB, and releases share some packages.
_FIRST_GB = 8
_FURTHER_GB = 3


def _environment(build: BuildName) -> str:
    """As its folder in the cache is named, less the hash."""
    name = {BuildKind.RELEASE: build.label, BuildKind.WHEEL: "wheel"}.get(build.kind, "source")
    return f"{CudaNeeds.name}-{name}"


def _gigabytes_needed(builds: Collection[BuildName]) -> int:
    folders = (folder.name.rpartition("-")[0] for folder in cache.entries())
    cached = {name for name in folders if name.startswith(f"{CudaNeeds.name}-")}
    new = {_environment(build) for build in builds if build.kind is not BuildKind.ENVIRONMENT} - cached
    if cached or len(new) > 1:
        # It may well be one of the others.
        new.discard(f"{CudaNeeds.name}-{LATEST}")
    if new and not cached:
        return _FIRST_GB + _FURTHER_GB * (len(new) - 1)
    return _FURTHER_GB * len(new)


def _existing(folder: Path) -> Path:
    return next(each for each in (folder, *folder.parents) if each.exists())


def disk_faults(builds: Collection[BuildName]) -> list[str]:
    needed = _gigabytes_needed(builds)
    if not needed:
        return []
    uv_cache = Path(uv("cache", "dir", failure="uv does not say where its cache is")).absolute()
    # On one file system, an environment's files are links to those in uv's cache.
    by_device: dict[int, dict[str, Path]] = {}
    for variable, folder in {"ROUTE_PARITY_CACHE": cache_root(), "UV_CACHE_DIR": uv_cache}.items():
        by_device.setdefault(_existing(folder).stat().st_dev, {})[variable] = folder
    faults = []
    for folders in by_device.values():
        folder = next(iter(folders.values()))
        free = shutil.disk_usage(_existing(folder)).free / 1e9
        if free < needed:
            faults.append(
                f"Installing takes at least {needed} GB in {folder}, which has {free:.1f} GB free. "
                f"Make room, or set {' and '.join(folders)} to a larger disk."
            )
    return faults
