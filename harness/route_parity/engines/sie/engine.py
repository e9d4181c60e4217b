"""SIE as an engine. It runs builds of SGLang, and puts its own routes in front of them."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.engines.base.engine import CHAT, LaunchOptions, RouteKind
from route_parity.engines.sglang.engine import Sglang
from route_parity.installs.names import build_name
from route_parity.installs.project import Project

if TYPE_CHECKING:
    from route_parity.engines.base.launcher import Launcher

PROJECT = Project(
    title="SIE",
    distribution="sie-server",
    package="sie_server",
    layouts=("packages/{package}/src", "{package}/src", "src", "."),
    oldest="0.8.3",
    locked=("0.10.1",),
    companions=("sie_sdk",),
)


class Sie(Sglang):
    kinds: Mapping[str, RouteKind] = {
        **Sglang.kinds,
        # A chat request goes to the worker as it goes to the HTTP API. `fronts` has the difference.
        "queued": replace(CHAT, follows=True),
        "template": replace(Sglang.kinds["template"], same_as=None),
    }

    def __init__(self, build: str) -> None:
        self._name = build_name(PROJECT, build)

    def launcher(self, options: LaunchOptions, kinds: Collection[str], progress: Progress) -> "Launcher":
        from route_parity.engines.sie.launcher import SieLauncher

        if options.whole:
            raise ParityError("--sie runs on the weightless engine; for a live SIE, give its URLs in --routes")
        self.check_routes(options, kinds)
        return SieLauncher(self._name, options, progress)
