"""The tools that SGLang and triton compile kernels with on first use, looked for where they look.

Each function returns what is wrong and what to do, or None.
"""

import os
import re
import shutil
from pathlib import Path

from route_parity.core.errors import EngineError
from route_parity.system import process

_USUAL_NVCC = Path("/usr/local/cuda/bin/nvcc")
# SGLang's kernels are C++20.
_OLDEST_NVCC = 12


def _configured_home() -> str | None:
    return os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")


def _nvcc() -> Path:
    if home := _configured_home():
        return Path(home, "bin", "nvcc")
    return Path(shutil.which("nvcc") or _USUAL_NVCC)


def nvcc_fault(driver: int | None, *, brings_own: bool) -> str | None:
    """`driver` is the driver's CUDA major. A build that `brings_own` nvcc still prefers the host's."""
    nvcc = _nvcc()
    advice = "Install a CUDA toolkit that the driver runs, 12 or later, and set CUDA_HOME to its folder."
    if not nvcc.is_file():
        if _configured_home():
            return f"There is no {nvcc}, where CUDA_HOME or CUDA_PATH points. {advice}"
        return None if brings_own else f"There is no nvcc on PATH or in {_USUAL_NVCC.parent}. {advice}"
    try:
        found = re.search(r"release ((\d+)\.\d+)", process.run([nvcc, "--version"], "it failed"))
    except EngineError:
        return f"`{nvcc} --version` fails. {advice}"
    if found and int(found[2]) < _OLDEST_NVCC:
        return f"{nvcc} is of CUDA {found[1]}, which cannot compile C++20. {advice}"
    if found and driver and int(found[2]) > driver:
        return f"{nvcc} is of CUDA {found[1]}, and the driver runs only CUDA {driver}. {advice}"
    return None


def _compiler_fault(language: str, variable: str, usual: tuple[str, ...]) -> str | None:
    # The variable may hold a command with arguments, such as `ccache g++`.
    named = os.environ.get(variable, "").split()[:1]
    if any(map(shutil.which, named or usual)):
        return None
    if named:
        return f"{variable} names {named[0]}, which was not found. Set it to a {language} compiler, or unset it."
    return f"There is no {language} compiler ({' or '.join(usual)}). Install one, as with `apt install g++`."


def cxx_fault() -> str | None:
    return _compiler_fault("C++", "CXX", ("c++",))


def cc_fault() -> str | None:
    return _compiler_fault("C", "CC", ("gcc", "clang"))


def headers_fault(include: str) -> str | None:
    """`include` is the folder that a Python names for its headers. The compiler adds those of its variables."""
    added = [folder for name in ("CPATH", "C_INCLUDE_PATH") for folder in os.environ.get(name, "").split(os.pathsep)]
    if any(Path(folder, "Python.h").is_file() for folder in (include, *added) if folder):
        return None
    return f"There is no Python.h in {include}. Install that Python's headers, as with `apt install python3-dev`."
