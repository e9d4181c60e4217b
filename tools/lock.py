"""Pin every package of the default releases' environments: `make locks`.

With `cpu`, only the pins of `--engine cpu` are written, on top of the front end's as they are.
"""

import sys
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from route_parity.engines.sglang.frontend import FrontEndNeeds
from route_parity.engines.sglang.project import PROJECT
from route_parity.engines.sglang.whole import cpu
from route_parity.installs.environment import PYTHON, Environment, uv
from route_parity.installs.needs import Declared, by_name

HEADER = "# Written by `make locks`."
COMPILE = "pip compile --python-version 3.11 --no-header --no-annotate --upgrade"


def resolve(folder: Path, requirements: list[str], *flags: str | Path) -> list[str]:
    wanted, pins = folder / "wanted.txt", folder / "pins.txt"
    wanted.write_text("\n".join(requirements))
    uv(*COMPILE.split(), *flags, wanted, "-o", pins, failure="no solution")
    return pins.read_text().splitlines()


def write(lock: Path, pins: list[str]) -> None:
    lock.write_text("\n".join([f"{HEADER} Installed with --no-deps.", *pins, ""]))


def lock_front_end(release: str, declared: Declared, folder: Path) -> None:
    alone, whole = FrontEndNeeds().wanted(declared, release)
    pins = resolve(folder, [f"sglang=={release}", *alone], "--universal", "--no-deps")
    write(FrontEndNeeds().locks(release)[0], pins + resolve(folder, whole, "--universal"))


def lock_cpu(release: str, declared: Declared, folder: Path) -> None:
    """Only what the front end's lock lacks. It is always installed on Linux, on one version of Python."""
    alone, whole = cpu.beyond_front_end(declared)
    front = FrontEndNeeds().locks(release)[0]
    lines = (Requirement(line) for line in front.read_text().splitlines() if not line.startswith("#"))
    there = {each.name for each in lines if not each.marker or each.marker.evaluate()}
    pins = resolve(folder, alone, "--no-deps") + resolve(folder, whole, "--python-platform=linux", "-c", front)
    write(cpu.lock_file(release), [pin for pin in pins if pin.partition("==")[0] not in there])


def main(only_cpu: bool) -> None:
    for release in PROJECT.locked:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            env = Environment(folder / "env", f"SGLang {release}")
            uv("venv", "--no-project", "--python", PYTHON, env.path, failure="no environment")
            env.install("--no-deps", f"sglang=={release}")
            declared = by_name(env.requirements_of("sglang"))
            if not only_cpu:
                lock_front_end(release, declared, folder)
            lock_cpu(release, declared, folder)
    cpu.install_torch("-")
    cpu.TORCH_LOCK.write_text(f"{HEADER} Packages of conda-forge.\n{cpu.TORCH_LOCK.read_text()}")


if __name__ == "__main__":
    main(only_cpu=sys.argv[1:] == ["cpu"])
