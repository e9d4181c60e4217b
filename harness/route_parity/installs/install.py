"""A build that can be started."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from route_parity.core.errors import EngineError
from route_parity.core.labels import UNKNOWN
from route_parity.core.progress import Progress
from route_parity.core.report import BuildInfo, BuildKind
from route_parity.installs import code
from route_parity.installs.builds import Build, Existing, SourceTree
from route_parity.installs.environment import Environment
from route_parity.installs.fill import environment_for
from route_parity.installs.needs import Declared, Needs, as_declared, by_name
from route_parity.installs.sources import metadata_folder


class Install:
    def __init__(self, build: Build, needs: Needs, progress: Progress) -> None:
        """Installs what is not in the cache yet."""
        self.build, self._needs, self._progress = build, needs, progress
        self._added: list[str] = []
        self._environment: Environment | None = None
        if isinstance(build, Existing):
            self.python = build.python
            self.packages: tuple[Path, ...] = (build.package,)
        else:
            env = self._environment = environment_for(build, needs, progress)
            self.python = env.python
            self.packages = build.packages if isinstance(build, SourceTree) else (env.folder_of(build.project.package),)
        self.bytecode: dict[str, str] = {}
        """The variables that keep compilers from writing into the user's folders, where the code is in one."""
        self._last_changes: dict[str, int] | None = None
        if build.kind in (BuildKind.CHECKOUT, BuildKind.ENVIRONMENT):
            self._last_changes = code.last_changes(self.packages)
            others = build.search_path if isinstance(build, Existing) else [each.parent for each in self.packages]
            compiled = code.bytecode_folder(self._digests, others)
            self.bytecode = {"PYTHONPYCACHEPREFIX": str(compiled), "NUMBA_CACHE_DIR": str(compiled / "numba")}

    @cached_property
    def _digests(self) -> dict[Path, code.Digests]:
        return {package: code.digests(package) for package in self.packages}

    @cached_property
    def info(self) -> BuildInfo:
        build, digest = self.build, code.code_hash(list(self._digests.values()))
        return BuildInfo(build.project.title, build.kind, build.version, build.commit, build.dirty, digest)

    def was_edited(self) -> bool:
        """Since it was installed. What ran is then neither the old code nor the new."""
        return self._last_changes is not None and self._last_changes != code.last_changes(self.packages)

    def variables(self, *guest_folders: Path | str) -> dict[str, str]:
        """For its Python, so that it imports this build and the modules in these folders."""
        in_place = []
        if isinstance(self.build, SourceTree):
            # Ours first: the checkout may hold the metadata of an install from long ago.
            in_place = [metadata_folder(self.build), *(package.parent for package in self.packages)]
        path = dict.fromkeys(map(str, [*guest_folders, *in_place]))
        return {"PYTHONPATH": os.pathsep.join(path), **self.bytecode}

    def versions(self, names: Iterable[str]) -> dict[str, str]:
        """Of those that are installed."""
        names = list(names)
        if isinstance(self.build, Existing):
            found = dict(self.build.installed)
        else:
            assert self._environment
            found = self._environment.versions(names)
        found[self.build.project.distribution] = self.build.version or UNKNOWN
        return {name: found[name] for name in names if name in found}

    def declared(self) -> Declared:
        if isinstance(self.build, SourceTree):
            return by_name(self.build.declared or ())
        return by_name(self._environment.requirements_of(self.build.project.distribution) if self._environment else ())

    def add_missing(self, failure: EngineError) -> bool:
        """Install the module whose import failed, if the build declares it. Says whether it did."""
        missing, declared = re.findall(r"No module named '(\w+)'", str(failure)), self.declared()
        name = missing[-1].replace("_", "-").lower() if missing else ""
        if name not in declared or self._environment is None or self._environment.versions([name]):
            return False
        if isinstance(self.build, SourceTree):
            # Other checkouts share its environment, and what they find there must not depend on this one.
            self._added.append(as_declared(name, declared))
            self._environment = environment_for(self.build, self._needs, self._progress, self._added)
            self.python = self._environment.python
        else:
            with self._progress.step(f"Installing {name}, which {self.build.title} imports"):
                self._environment.install("--no-deps", as_declared(name, declared))
        return True
