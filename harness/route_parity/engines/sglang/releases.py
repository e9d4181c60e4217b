"""Which SGLang releases there are."""

import json
from contextlib import suppress
from pathlib import Path

from packaging.version import InvalidVersion, Version

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import Progress
from route_parity.system.places import cache_root
from route_parity.system.text import replacing

DEFAULT_RELEASES = ("0.5.10.post1", "0.5.20", "0.5.23", "1.0.1")
OLDEST = Version("0.5.10")


def published(progress: Progress) -> list[str]:
    """The supported releases that the package index has for this system, oldest first."""
    from route_parity.installs.environment import PYTHON, uv

    remembered: Path = cache_root() / "releases.json"
    try:
        with progress.step("Asking the package index for SGLang's releases"):
            query = "pip index versions sglang --json --retries 1 --disable-pip-version-check"
            output = uv("tool", "run", "--python", PYTHON, *query.split(), failure="cannot list SGLang's releases")
    except EngineError:
        if not remembered.exists():
            raise
        progress.notice("The package index cannot be reached: using the releases that it listed last time.")
        return list(json.loads(remembered.read_text()))
    listed = json.loads(output[output.rindex('{"name"') :].splitlines()[0])["versions"]
    versions = sorted((version for version in listed if Version(version) >= OLDEST), key=Version)
    with suppress(OSError), replacing(remembered) as out:
        json.dump(versions, out)
    return versions


def resolve(release: str, progress: Progress) -> str:
    if release == "latest":
        return published(progress)[-1]
    try:
        version = Version(release)
    except InvalidVersion:
        raise ParityError(f"{release!r} is not an SGLang release: give a version such as 1.0.1, or `latest`") from None
    if version < OLDEST:
        raise ParityError(f"SGLang {release} is too old: {OLDEST} is the first whose scheduler can be replaced")
    return str(version)
