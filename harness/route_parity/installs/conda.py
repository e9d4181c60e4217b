"""Packages of conda-forge, on a machine that has no conda."""

from collections.abc import Sequence
from pathlib import Path

from route_parity.installs.environment import PYTHON, uv

_RATTLER = "py-rattler==0.30.0"
_SCRIPT = Path(__file__).with_name("guest") / "conda_forge.py"


def conda_forge(prefix: Path | str, pins: Path, specs: Sequence[str], failure: str) -> None:
    """Install into `prefix`, holding to `pins`. With `-` for the prefix, write the newest versions to `pins`."""
    run = ("run", "--no-project", "--python", PYTHON, "--with", _RATTLER, "python", "-P")
    uv(*run, _SCRIPT, prefix, pins, *specs, failure=failure)
