"""`--sie`: the unmodified `sie-server`, with a weightless SGLang as its child."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.base.launcher import Launcher
from route_parity.engines.base.server import Server
from route_parity.engines.sglang import project as sglang
from route_parity.engines.sglang.frontend import WEIGHTLESS_ENV
from route_parity.engines.sie import gateway
from route_parity.engines.sie.catalog import Catalog, Profile
from route_parity.engines.sie.children import ChildEngines
from route_parity.engines.sie.needs import RENDERING, SieNeeds, rendering_pins
from route_parity.engines.sie.server import running_sie
from route_parity.installs import shadowing
from route_parity.installs.builds import Build, Existing, release_of
from route_parity.installs.install import Install
from route_parity.installs.names import BuildName
from route_parity.installs.resolve import resolve
from route_parity.models.family import Family
from route_parity.models.manifest import Manifest
from route_parity.system.process import Process, new_scratch

_GUEST = Path(__file__).with_name("guest")
_PROMPT_PACKAGES = ("sie-server", *RENDERING, "jinja2")


class SieLauncher(Launcher):
    """Keeps a process that has imported SIE, and forks it for each profile."""

    def __init__(self, name: BuildName, options: LaunchOptions, progress: Progress) -> None:
        self._options, self._progress = options, progress
        self._build = resolve(name, progress)
        shadowing.refuse_shadow(name.project, [self._build], "--sie")
        self._base = Install(self._build, SieNeeds(), progress)
        self._installs = {rendering_pins(self._base): self._base}
        self._parents: dict[Install, Process] = {}
        self._locks: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._environments: dict[str, dict[str, str]] = {}
        self._children = ChildEngines(options, progress, self._base.bytecode)
        self._stack = ExitStack()
        self._stack.callback(self._children.close)

    def flags(self, family: Family) -> tuple[str, ...]:
        return self._children.plain.flags(family)

    def installs(self) -> Mapping[str, Install]:
        return {**self._children.plain.installs(), f"sie:{self._build.label}": self._base}

    def environments(self) -> Mapping[str, dict[str, str]]:
        return {**self._children.plain.environments(), **self._environments}

    def close(self) -> None:
        self._stack.close()

    def _parent(self, install: Install) -> Process:
        with self._locks[install]:
            if install not in self._parents:
                scratch = new_scratch()
                # SIE evicts models from the Hub's cache, so it gets one of its own.
                own_hub = {"HF_HOME": str(scratch / "hf"), "HF_HUB_CACHE": str(scratch / "hf/hub")}
                variables = WEIGHTLESS_ENV | own_hub | install.variables(_GUEST, sglang.GUEST)
                parent = Process([install.python, "-m", "sie"], variables, scratch=scratch, dialogue=True)
                self._parents[install] = self._stack.enter_context(parent)
            return self._parents[install]

    def _install_beside(self, child: Build) -> Install:
        """In a deployment the worker shares SGLang's environment, and so renders with its transformers."""
        install = self._base
        if not isinstance(self._build, Existing):
            pins = rendering_pins(self._children.plain.install(child))
            with self._locks[pins]:
                if pins not in self._installs:
                    self._installs[pins] = Install(self._build, SieNeeds(pins), self._progress)
                install = self._installs[pins]
        self._environments[f"SIE on {child.label}"] = install.versions(_PROMPT_PACKAGES)
        return install

    def catalog(self, manifests: Mapping[str, Manifest]) -> dict[str, Manifest]:
        title = self._build.title
        try:
            with self._progress.step(f"Reading the catalog of {title}"):
                profiles = msgspec.convert(self._parent(self._base).ask("catalog"), list[Profile])
        except (EngineError, msgspec.ValidationError) as error:
            raise EngineError(f"cannot read the catalog of {title}: {error}") from None
        self._catalog, self._manifests = Catalog(profiles, manifests), dict(manifests)
        gaps = [f"SIE's {name} is not tested: {reason}." for name, reason in self._catalog.left_out.items()]
        self.labels, self.private_labels = (gateway.LABEL, *gaps), tuple(gaps)
        if not self._catalog.families:
            raise EngineError(" ".join([f"{title} has no model with `tools: true` that can be tested.", *gaps]))
        return self._catalog.families

    def usual_build(self, family: str) -> Build | None:
        model = self._manifests[family].model if family in self._manifests else family
        profile = self._catalog.profile(family, model)
        return release_of(sglang.PROJECT, profile.release) if profile and profile.release else None

    def lacks(self, family: Family, build: Build) -> str | None:
        if self._catalog.profile(family.name, family.model):
            return self._children.plain.lacks(family, build)
        return (
            f"the catalog of {self._build.title} has no {family.model} with `tools: true`. "
            f"Its families are {', '.join(self._catalog.families)}."
        )

    @contextmanager
    def serve(self, family: Family, build: Build, kinds: Collection[str]) -> Iterator[Mapping[str, Server]]:
        profile = self._catalog.profile(family.name, family.model)
        if profile is None:
            raise EngineError(self.lacks(family, build))
        parent = self._parent(self._install_beside(build))
        with running_sie(parent, self._children, profile, family, build, self._options) as sie:
            own = {"queued": sie.worker, "chat": sie.http, "stream": sie.http}
            yield {kind: own.get(kind, sie.child) for kind in kinds}
