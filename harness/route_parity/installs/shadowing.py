"""PYTHONPATH does not reach an engine. One who sets it must not be left to think that it did."""

import os
from collections.abc import Iterable
from pathlib import Path

from route_parity.core.errors import ParityError
from route_parity.installs.builds import Build, Existing, SourceTree
from route_parity.installs.project import Project

# Each can change a prompt.
_OTHER_MODULES = ("sitecustomize.py", "transformers", "tokenizers", "jinja2")


def _entries() -> list[Path]:
    # An empty entry stands for the current folder.
    given = os.environ.get("PYTHONPATH")
    return [Path(each).resolve() for each in given.split(os.pathsep)] if given else []


def refuse_shadow(project: Project, builds: Iterable[Build], flag: str) -> None:
    """Raises if PYTHONPATH holds a copy of the project that is none of these builds."""
    tested: set[Path] = set()
    for build in builds:
        if isinstance(build, SourceTree):
            tested.update(build.packages)
        elif isinstance(build, Existing):
            tested.add(build.package)
    for entry in _entries():
        package = project.package_in(entry)
        if package and package not in tested:
            raise ParityError(
                f"PYTHONPATH holds a copy of {project.title} in {entry}, and this run would test another. "
                f"To test that copy, give it as {flag}. If you do not mean to, run without PYTHONPATH."
            )


def notes() -> list[str]:
    """For the report: what else is on PYTHONPATH that an engine would have imported."""
    held = [name for name in _OTHER_MODULES if any((entry / name).exists() for entry in _entries())]
    if not held:
        return []
    return [f"PYTHONPATH holds {', '.join(held)}, which the engines did not load. An environment as the build would."]
