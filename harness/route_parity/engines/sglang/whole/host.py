"""What `--engine cuda` needs of a host besides its GPUs, checked before anything is downloaded."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.core.report import BuildKind
from route_parity.engines.sglang.capabilities import older
from route_parity.engines.sglang.project import GUEST
from route_parity.engines.sglang.whole import toolchain
from route_parity.engines.sglang.whole.disk import disk_faults
from route_parity.engines.sglang.whole.gpus import driver_cuda
from route_parity.installs.environment import PYTHON
from route_parity.installs.names import BuildName
from route_parity.system import process

_CUDA_13_SINCE = "0.5.11"
# 1.0.1 falls back on an nvcc that it installs, and 0.5.23 does not. Any between them is given the benefit of the doubt.
_OWN_NVCC_SINCE = "0.5.24"
_FIRST_DRIVER = {12: 525, 13: 580}
_NO_INSTALL = "A host that has SGLang already needs no install: give its environment, as in --release /opt/venv."


class _Python(msgspec.Struct, frozen=True):
    include: str
    cuda: int | None
    has_nvcc: bool


def _describe(python: str) -> _Python | None:
    """None if it does not run. Resolving the build says why."""
    try:
        said = process.run([python, "-B", GUEST / "whole/describe_python.py"], "it failed")
        return msgspec.json.decode(said.rpartition("\n")[2], type=_Python)
    except (EngineError, msgspec.DecodeError):
        return None


def _cuda_major(build: BuildName) -> int:
    """What a checkout or a wheel needs is not known yet, so it is taken to need the least."""
    return 13 if build.kind is BuildKind.RELEASE and not older(build.label, _CUDA_13_SINCE) else 12


def _driver_faults(driver: tuple[int, int] | None, majors: dict[str, int]) -> list[str]:
    """Within one major version, CUDA's libraries run on an older driver."""
    unmet = {label: major for label, major in majors.items() if driver and major > driver[0]}
    if not driver or not unmet:
        return []
    major = max(unmet.values())
    newer = f"to {_FIRST_DRIVER[major]} or later" if major in _FIRST_DRIVER else "to one that runs it"
    instead = f", or use a build for CUDA {driver[0]}" if driver[0] in _FIRST_DRIVER else ""
    return [
        f"The driver runs CUDA {driver[0]}.{driver[1]}, and CUDA {major} is needed by SGLang {', '.join(unmet)}. "
        f"Update the driver {newer}{instead}."
    ]


def _tool_faults(driver: tuple[int, int] | None, python: _Python | None, brings_nvcc: bool) -> list[str]:
    faults = [
        toolchain.nvcc_fault(driver[0] if driver else None, brings_own=brings_nvcc),
        toolchain.cxx_fault(),
        toolchain.cc_fault(),
        toolchain.headers_fault(python.include) if python else None,
    ]
    return [fault for fault in faults if fault]


def check_host(builds: Collection[BuildName], progress: Progress) -> None:
    """Raises one error with all that is missing."""
    driver = driver_cuda()
    to_install = [build for build in builds if build.kind is not BuildKind.ENVIRONMENT]
    existing = {build.label: _describe(build.place) for build in builds if build.kind is BuildKind.ENVIRONMENT}
    majors = {build.label: _cuda_major(build) for build in to_install}
    majors |= {label: python.cuda for label, python in existing.items() if python and python.cuda}
    faults = _driver_faults(driver, majors)
    if to_install:
        # A wheel may ask for another Python, and one that uv fetches has its headers.
        on_ours = Path(PYTHON).is_absolute() and any(build.kind is not BuildKind.WHEEL for build in to_install)
        releases = [build.label for build in to_install if build.kind is BuildKind.RELEASE]
        brings_nvcc = not any(older(release, _OWN_NVCC_SINCE) for release in releases)
        faults += _tool_faults(driver, _describe(PYTHON) if on_ours else None, brings_nvcc)
        faults += disk_faults(to_install)
    for label, python in existing.items():
        for fault in _tool_faults(driver, python, bool(python and python.has_nvcc)):
            if fault not in faults:
                # It may have compiled all its kernels already, as an image can.
                progress.notice(f"SGLang {label} may fail to compile its kernels. {fault}")
    if faults:
        lines = ["this host lacks what --engine cuda needs:", *(f"- {fault}" for fault in faults)]
        raise EngineError("\n".join([*lines, _NO_INSTALL] if to_install else lines))
