"""Pin every package of SIE's environment: `python tools/lock_sie.py`."""

import tempfile
from pathlib import Path

from route_parity.core.progress import SILENT
from route_parity.engines.sglang import project as sglang
from route_parity.engines.sglang.frontend import FrontEndNeeds
from route_parity.engines.sie.engine import PROJECT
from route_parity.engines.sie.needs import PYTHON, SieNeeds, rendering_pins
from route_parity.installs.builds import release_of
from route_parity.installs.environment import Environment, uv
from route_parity.installs.install import Install
from route_parity.installs.needs import by_name

# Most of SIE's catalog runs on it, so most runs need no second environment.
USUAL_RELEASE = "0.5.20"


def lock(version: str, folder: Path) -> str:
    env = Environment(folder / "env", f"SIE {version}")
    uv("venv", "--no-project", "--python", SieNeeds().python(SILENT), env.path, failure="no environment")
    env.install("--no-deps", f"sie-server=={version}")
    rendering = rendering_pins(Install(release_of(sglang.PROJECT, USUAL_RELEASE), FrontEndNeeds(), SILENT))
    needed = SieNeeds().wanted(by_name(env.requirements_of("sie-server")), version).whole
    wanted, pins = folder / "wanted.txt", folder / "pins.txt"
    wanted.write_text("\n".join([*needed, *rendering]))
    command = f"pip compile --universal --python-version {PYTHON} --no-header --no-annotate --upgrade"
    uv(*command.split(), "--python", env.python, wanted, "-o", pins, failure="no solution")
    return f"sie-server=={version}\n{pins.read_text()}"


if __name__ == "__main__":
    header = "# Written by tools/lock_sie.py. Installed with --no-deps.\n"
    for release in PROJECT.locked:
        with tempfile.TemporaryDirectory() as scratch:
            SieNeeds().locks(release)[0].write_text(header + lock(release, Path(scratch)))
