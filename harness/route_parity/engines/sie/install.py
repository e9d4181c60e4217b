"""An environment that runs `sie-server`: a release, a wheel or a checkout."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import Progress
from route_parity.installs.environment import Environment, environment, uv
from route_parity.system.cache import sha256

LOCKED = "0.10.1"
OLDEST = Version("0.8.3")
PYTHON = "3.12"
RENDERING = ("transformers", "tokenizers")
# What serving chat imports. The rest of what SIE declares is for other models, and needs torch.
_NEEDED = (
    "blake3 botocore fastapi httptools httpx jinja2 jsonschema loguru msgpack msgpack-numpy msgspec numpy "
    "opentelemetry-exporter-otlp opentelemetry-instrumentation-fastapi opentelemetry-sdk orjson pillow "
    "pydantic-settings python-multipart pyyaml requests threadpoolctl transformers typer uvicorn uvloop watchdog"
)


@dataclass(frozen=True)
class Source:
    title: str
    version: str
    """For a checkout, the release whose environment it runs in."""
    wheel: Path | None = None
    folders: tuple[Path, ...] = ()
    """A checkout's, which come before the installed packages."""


def _folder_with(package: str, root: Path) -> Path | None:
    places = (root, root / "src", root / "packages" / package / "src", root.parent / package / "src")
    return next((place for place in places if (place / package / "__init__.py").is_file()), None)


def source(given: str) -> Source:
    path = Path(given).expanduser().resolve()
    if path.is_dir() and (server := _folder_with("sie_server", path)):
        folders = filter(None, [server, _folder_with("sie_sdk", path)])
        return Source(f"SIE at {given}", LOCKED, folders=tuple(dict.fromkeys(folders)))
    with suppress(InvalidWheelFilename, InvalidVersion):
        name, version = parse_wheel_filename(path.name)[:2] if path.is_file() else ("sie-server", Version(given))
        if version < OLDEST:
            raise ParityError(f"SIE {version} is too old: --sie runs {OLDEST} and later")
        if name == "sie-server":
            return Source(f"SIE {version}", str(version), path if path.is_file() else None)
    raise ParityError(
        f"--sie {given} is not a version such as {LOCKED}, a sie-server wheel, "
        "or a checkout that holds the sie_server package"
    )


def find_python(progress: Progress) -> str:
    if f"{sys.version_info.major}.{sys.version_info.minor}" == PYTHON:
        return str(Path(sys.executable).resolve())
    # uv gives up at the shim of a pyenv version that is installed but not selected.
    pyenv = Path(os.environ.get("PYENV_ROOT") or "~/.pyenv").expanduser()
    if installed := sorted(pyenv.glob(f"versions/{PYTHON}.*/bin/python{PYTHON}")):
        return str(installed[-1])
    missing = (
        f"SIE needs Python {PYTHON}. None was found and uv could not fetch one: "
        f"install it, and put python{PYTHON} on the PATH. uv said"
    )
    find = ("python", "find", "--no-project", "--system", PYTHON)
    with suppress(EngineError):
        return uv(*find, failure=missing)
    with progress.step(f"Fetching Python {PYTHON}, which SIE needs"):
        uv("python", "install", "--no-bin", PYTHON, failure=missing)
    return uv(*find, "--managed-python", failure=missing)


def lock_file(version: str) -> Path:
    return Path(__file__).with_name("locks") / f"sie-{version}.txt"


def requirements(env: Environment, version: str) -> list[str]:
    """Within the bounds that the installed `sie-server` declares."""
    declared = env.requirements_of("sie-server")
    bounded = (f"{name}{declared[name].specifier}" if name in declared else name for name in _NEEDED.split())
    return [f"sie-sdk<={version}", *bounded]


def rendering_pins(env: Environment) -> list[str]:
    return [f"{name}=={version}" for name, version in env.versions(RENDERING).items()]


def sie_environment(source: Source, python: str, pins: Sequence[str], progress: Progress) -> Environment:
    """`pins` replace the versions that it would have."""
    lock = lock_file(source.version)
    locked = lock.exists() and not source.wheel

    def fill(env: Environment) -> None:
        if locked:
            env.install("--no-deps", "-r", lock)
        else:
            env.install("--no-deps", source.wheel or f"sie-server=={source.version}")
            env.install(*requirements(env, source.version))
        if pins:
            env.install(*pins)

    content = lock.read_text() if locked else _NEEDED + sha256(source.wheel.read_bytes() if source.wheel else "")
    return environment(f"sie-{source.version}", source.title, f"{pins}{content}", fill, progress, python)
