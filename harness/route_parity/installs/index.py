"""Which releases the package index has."""

import json
from contextlib import suppress

from packaging.version import Version

from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.installs.environment import PYTHON, uv
from route_parity.installs.project import Project
from route_parity.system.places import cache_root
from route_parity.system.text import replacing


def published(project: Project, progress: Progress) -> list[str]:
    """The supported releases for this system, oldest first."""
    remembered = cache_root() / f"{project.distribution}-releases.json"
    query = f"pip index versions {project.distribution} --json --retries 1 --disable-pip-version-check"
    try:
        with progress.step(f"Asking the package index for {project.title}'s releases"):
            failure = f"cannot list {project.title}'s releases"
            output = uv("tool", "run", "--python", PYTHON, *query.split(), failure=failure)
    except EngineError:
        if not remembered.exists():
            raise
        progress.notice("The package index cannot be reached: using the releases that it listed last time.")
        return list(json.loads(remembered.read_text()))
    listed = json.loads(output[output.rindex('{"name"') :].splitlines()[0])["versions"]
    versions = sorted((version for version in listed if Version(version) >= Version(project.oldest)), key=Version)
    with suppress(OSError), replacing(remembered) as out:
        json.dump(versions, out)
    return versions
