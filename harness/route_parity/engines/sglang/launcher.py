"""What the two ways of starting SGLang have in common."""

import threading
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from route_parity.core.progress import Progress
from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.base.launcher import Launcher
from route_parity.engines.sglang import capabilities
from route_parity.engines.sglang.flags import anchored, with_template_defaults
from route_parity.engines.sglang.frontend import PROMPT_PACKAGES
from route_parity.engines.sglang.pasted import sglang_flags
from route_parity.installs.builds import Build
from route_parity.installs.install import Install
from route_parity.installs.needs import Needs
from route_parity.models.family import Family


def model_flags(family: Family, directory: Path) -> list[str]:
    """For a server that runs in `directory`, where a link gives the folder its model's name."""
    link = directory / family.model
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(family.folder)
    flags = ["--model-path", family.model]
    if family.trust_remote_code:
        flags.append("--trust-remote-code")
    return flags


class SglangLauncher(Launcher):
    def __init__(self, options: LaunchOptions, progress: Progress) -> None:
        self.options, self.progress = options, progress
        self.user_flags = tuple(map(anchored, sglang_flags(options.server_args)))
        self._installs: dict[str, Install] = {}
        self._installing: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @abstractmethod
    def needs(self) -> Needs: ...

    def install(self, build: Build) -> Install:
        with self._installing[build.label]:
            if build.label not in self._installs:
                self._installs[build.label] = Install(build, self.needs(), self.progress)
            return self._installs[build.label]

    def installs(self) -> Mapping[str, Install]:
        return dict(self._installs)

    def environments(self) -> Mapping[str, dict[str, str]]:
        return {label: each.versions([*PROMPT_PACKAGES, "torch"]) for label, each in self.installs().items()}

    def flags(self, family: Family) -> tuple[str, ...]:
        words = []
        if family.tool_call_parser:
            words += ["--tool-call-parser", family.tool_call_parser]
        if family.reasoning_parser:
            words += ["--reasoning-parser", family.reasoning_parser]
        return with_template_defaults([*words, *sglang_flags(family.server_args), *self.user_flags])

    def lacks(self, family: Family, build: Build) -> str | None:
        if capabilities.older(build.release, family.oldest_release):
            return f"{family.name} needs SGLang {family.oldest_release} or later"
        return None
