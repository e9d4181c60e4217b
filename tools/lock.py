"""Pin every package of the default releases' environments: `make locks`."""

import tempfile
from pathlib import Path

from route_parity.engines import frontend
from route_parity.engines.packages import PYTHON, Environment, uv
from route_parity.engines.releases import DEFAULT_RELEASES


def lock(release: str, folder: Path) -> str:
    env = Environment(folder / "env", f"SGLang {release}")
    uv("venv", "--no-project", "--python", PYTHON, env.path, failure="no environment")
    env.install("--no-deps", f"sglang=={release}")

    def resolve(requirements: list[str], *flags: str) -> str:
        (folder / "wanted.txt").write_text("\n".join(requirements))
        command = [
            "pip",
            "compile",
            "--universal",
            "--python-version",
            "3.11",
            "--no-header",
            "--no-annotate",
        ]
        uv(
            *command,
            *flags,
            folder / "wanted.txt",
            "--upgrade",
            "-o",
            folder / "pins.txt",
            failure="no solution",
        )
        return (folder / "pins.txt").read_text()

    alone, whole = frontend.requirements(env)
    return resolve([f"sglang=={release}", *alone], "--no-deps") + resolve(whole)


if __name__ == "__main__":
    for version in DEFAULT_RELEASES:
        with tempfile.TemporaryDirectory() as scratch:
            pins = lock(version, Path(scratch))
        frontend.lock_file(version).write_text(
            f"# Written by `make locks`. Installed with --no-deps.\n{pins}"
        )
