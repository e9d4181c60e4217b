"""Finding a given version of Python."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.installs.environment import uv


def find_python(version: str, needed_by: str, progress: Progress) -> str:
    if f"{sys.version_info.major}.{sys.version_info.minor}" == version:
        return str(Path(sys.executable).resolve())
    # uv gives up at the shim of a pyenv version that is installed but not selected.
    pyenv = Path(os.environ.get("PYENV_ROOT") or "~/.pyenv").expanduser()
    if installed := sorted(pyenv.glob(f"versions/{version}.*/bin/python{version}")):
        return str(installed[-1])
    missing = (
        f"{needed_by} needs Python {version}. None was found and uv could not fetch one: "
        f"install it, and put python{version} on the PATH. uv said"
    )
    find = ("python", "find", "--no-project", "--system", version)
    with suppress(EngineError):
        return uv(*find, failure=missing)
    with progress.step(f"Fetching Python {version}, which {needed_by} needs"):
        uv("python", "install", "--no-bin", version, failure=missing)
    return uv(*find, "--managed-python", failure=missing)
