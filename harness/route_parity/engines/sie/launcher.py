"""`--sie`: the unmodified `sie-server`, with a weightless SGLang as its child."""

import os
import threading
from collections import defaultdict
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack

import msgspec

from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.engines.server import Engine, Server
from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.places import GUEST
from route_parity.engines.sie import gateway, install, server
from route_parity.engines.sie.catalog import Catalog, Profile
from route_parity.engines.sie.children import ChildEngines
from route_parity.installs.environment import Environment
from route_parity.models.family import Family
from route_parity.models.manifest import Manifest
from route_parity.runner.settings import Settings
from route_parity.system.process import Process, new_scratch

_PROMPT_PACKAGES = ("sie-server", *install.RENDERING, "jinja2")


class Sie(Engine):
    """Keeps a process that has imported SIE, and forks it for each profile."""

    routes: Mapping[str, str] = {
        kind: f"route_parity.engines.sie.routes:{kind.title()}" for kind in ("queued", "chat", "stream")
    }

    def __init__(self, settings: Settings, progress: Progress) -> None:
        self._settings, self._progress = settings, progress
        self._source = install.source(str(settings.sie))
        self._python = install.find_python(progress)
        self._base = install.sie_environment(self._source, self._python, (), progress)
        self._parents: dict[Environment, Process] = {}
        self._locks: dict[Environment, threading.Lock] = defaultdict(threading.Lock)
        self._environments: dict[str, dict[str, str]] = {}
        self._nursery = ChildEngines(settings, progress)
        self._stack = ExitStack()
        self._stack.callback(self._nursery.close)

    def environments(self) -> dict[str, dict[str, str]]:
        return self._nursery.environments() | self._environments

    def close(self) -> None:
        self._stack.close()

    def _parent(self, env: Environment) -> Process:
        with self._locks[env]:
            if env not in self._parents:
                scratch = new_scratch()
                variables = frontend.WEIGHTLESS_ENV | {
                    "PYTHONPATH": os.pathsep.join(
                        map(str, [*self._source.folders, GUEST.parents[1] / "sie/guest", GUEST])
                    ),
                    # SIE evicts models from the Hub's cache, so it gets one of its own.
                    "HF_HOME": str(scratch / "hf"),
                    "HF_HUB_CACHE": str(scratch / "hf/hub"),
                }
                parent = Process([env.python, "-m", "sie"], variables, scratch=scratch, dialogue=True)
                self._parents[env] = self._stack.enter_context(parent)
            return self._parents[env]

    def _environment_for(self, release: str) -> Environment:
        """In a deployment the worker shares SGLang's environment, and so renders with its transformers."""
        pins = install.rendering_pins(frontend.weightless_environment(release, self._progress))
        env = self._base
        if install.rendering_pins(env) != pins:
            env = install.sie_environment(self._source, self._python, pins, self._progress)
        checkout = {"sie-server": "checkout"} if self._source.folders else {}
        self._environments[f"SIE on {release}"] = env.versions(_PROMPT_PACKAGES) | checkout
        return env

    def catalog(self, manifests: Mapping[str, Manifest]) -> dict[str, Manifest]:
        title = self._source.title
        try:
            with self._progress.step(f"Reading the catalog of {title}"):
                profiles = msgspec.convert(self._parent(self._base).ask("catalog"), list[Profile])
        except (EngineError, msgspec.ValidationError) as error:
            raise EngineError(f"cannot read the catalog of {title}: {error}") from None
        self._catalog, self._manifests = Catalog(profiles, manifests), dict(manifests)
        gaps = [f"SIE's {name} is not tested: {reason}." for name, reason in self._catalog.left_out.items()]
        self.labels = (gateway.LABEL, *gaps)
        if not self._catalog.families:
            raise EngineError(" ".join([f"{title} has no model with `tools: true` that can be tested.", *gaps]))
        return self._catalog.families

    def pinned_release(self, family: str) -> str | None:
        model = self._manifests[family].model if family in self._manifests else family
        profile = self._catalog.profile(family, model)
        return profile.release if profile else None

    def lacks(self, family: Family) -> str | None:
        if self._catalog.profile(family.name, family.model):
            return None
        return (
            f"the catalog of {self._source.title} has no {family.model} with `tools: true`. "
            f"Its families are {', '.join(self._catalog.families)}."
        )

    def serve(self, family: Family, release: str, *, rust: bool = False) -> AbstractContextManager[Server]:
        profile = self._catalog.profile(family.name, family.model)
        if profile is None:
            raise EngineError(self.lacks(family))
        parent = self._parent(self._environment_for(release))
        return server.serve(parent, self._nursery, profile, family, release, self._settings.timeout)
