"""Isolated Python environments, built with uv."""

import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from uv import find_uv_bin

from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.system import process
from route_parity.system.cache import ELSEWHERE, cached_folder

# Engines publish no wheels for a newer Python; there, uv finds or fetches one.
PYTHON = str(Path(sys.executable).resolve()) if sys.version_info < (3, 14) else "3.13"
_ADVICE = {
    "No space left|Read-only file|Permission denied": f"It fills uv's cache (UV_CACHE_DIR), then ours. {ELSEWHERE}",
    "Failed to fetch|Failed to download|error sending request": (
        "A first run needs the package index. Check the network, or name a mirror in UV_DEFAULT_INDEX."
    ),
    "matching platform tag|for the current platform|has no (usable )?wheels": (
        "An engine's wheels need Linux with glibc 2.34 or later. On this system, check a running server with --url."
    ),
    r"there is no version of \S+==": "Check that version's number; `latest` is the newest release that the index has.",
}


def uv(*arguments: str | Path, failure: str) -> str:
    # A project's own uv settings, such as its constraints, are not meant for these environments.
    command = [find_uv_bin(), "--quiet", "--color", "never", "--project", "/", *arguments]
    try:
        return process.run(command, failure)
    except EngineError as error:
        advice = [text for sign, text in _ADVICE.items() if re.search(sign, " ".join(str(error).split()))]
        raise EngineError("\n".join([str(error), *advice[:1]])) from None


@dataclass(frozen=True)
class Environment:
    path: Path
    title: str

    @property
    def python(self) -> Path:
        return self.path / "bin" / "python"

    def install(self, *arguments: str | Path) -> None:
        """Arguments as for `uv pip install`."""
        uv("pip", "install", "--python", self.python, *arguments, failure=f"cannot install {self.title}")

    def uninstall(self, distribution: str) -> None:
        uv("pip", "uninstall", "--python", self.python, distribution, failure=f"cannot install {self.title}")

    @property
    def site_packages(self) -> Path:
        return next(self.path.glob("lib/python3.*/site-packages"))

    def folder_of(self, package: str) -> Path:
        if not (self.site_packages / package).is_dir():
            raise EngineError(f"{self.title} does not hold the {package} package")
        return self.site_packages / package

    def _installed(self, name: str) -> list[metadata.Distribution]:
        return list(metadata.distributions(name=name, path=[str(self.site_packages)]))

    def versions(self, names: Iterable[str]) -> dict[str, str]:
        return {name: each.version for name in names for each in self._installed(name)}

    def requirements_of(self, distribution: str) -> list[str]:
        """What an installed package's own metadata asks for."""
        return self._installed(distribution)[0].requires or []


def environment(
    name: str,
    title: str,
    recipe: str,
    fill: Callable[[Environment], None],
    progress: Progress,
    python: str = PYTHON,
) -> Environment:
    """A cached environment. `fill` installs its packages; `recipe` holds all that they depend on."""

    def build(folder: Path) -> None:
        with progress.step(f"Installing {title}"):
            uv("venv", "--no-project", "--python", python, folder, failure=f"no Python for {title}")
            fill(Environment(folder, title))

    return Environment(cached_folder("environments", name, f"{python}\n{recipe}", build), title)
