"""Pin every package of SIE's environment: `python tools/lock_sie.py`."""

import tempfile
from pathlib import Path

from route_parity.core.progress import SILENT
from route_parity.engines.sglang import frontend
from route_parity.engines.sie import install
from route_parity.installs.environment import Environment, uv

# Most of SIE's catalog runs on it, so most runs need no second environment.
USUAL_RELEASE = "0.5.20"


def lock(version: str, folder: Path) -> str:
    env = Environment(folder / "env", f"SIE {version}")
    uv("venv", "--no-project", "--python", install.find_python(SILENT), env.path, failure="no environment")
    env.install("--no-deps", f"sie-server=={version}")
    rendering = install.rendering_pins(frontend.weightless_environment(USUAL_RELEASE, SILENT))
    wanted, pins = folder / "wanted.txt", folder / "pins.txt"
    wanted.write_text("\n".join([*install.requirements(env, version), *rendering]))
    command = f"pip compile --universal --python-version {install.PYTHON} --no-header --no-annotate --upgrade"
    uv(*command.split(), "--python", env.python, wanted, "-o", pins, failure="no solution")
    return f"sie-server=={version}\n{pins.read_text()}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        content = lock(install.LOCKED, Path(scratch))
    header = "# Written by tools/lock_sie.py. Installed with --no-deps.\n"
    install.lock_file(install.LOCKED).write_text(header + content)
