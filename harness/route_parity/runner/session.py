"""What a run's settings come to: its engine, live servers, families and routes."""

import os
import threading
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Self
from weakref import WeakValueDictionary

from msgspec import structs
from packaging.version import Version

from route_parity.core.errors import ParityError, unknown
from route_parity.core.progress import SILENT, Progress
from route_parity.core.report import FamilyInfo
from route_parity.core.secrets import HIDDEN, hide_in_urls, map_strings
from route_parity.engines.live import connect as live
from route_parity.engines.server import Engine, Server
from route_parity.engines.sglang import releases
from route_parity.engines.sglang.flags import with_template_defaults
from route_parity.engines.sglang.public_flags import public_flags
from route_parity.models.family import Family, from_manifest, from_model, model_name
from route_parity.models.manifest import DEFAULT_FAMILIES, load_manifests
from route_parity.models.template import Tokenizer
from route_parity.runner.invocation import server_flags
from route_parity.runner.route_specs import RouteSpec, parse_routes
from route_parity.runner.setting_checks import check_secrets
from route_parity.runner.settings import Settings
from route_parity.system.cache import forget_failures, sha256

UNKNOWN_RELEASE = "unknown"


def new_engine(settings: Settings, progress: Progress) -> Engine:
    if settings.sie:
        from route_parity.engines.sie.launcher import Sie

        return Sie(settings, progress)
    if settings.engine != "weightless":
        from route_parity.engines.sglang.whole import Whole

        return Whole(settings, progress)
    from route_parity.engines.sglang.weightless import Weightless

    return Weightless(progress, timeout=settings.timeout, as_sent=settings.fix == "as-sent")


def _check(settings: Settings, routes: list[RouteSpec], starts_servers: bool) -> None:
    ours = {"--engine": settings.engine != "weightless", "--sie": settings.sie, "--fix": settings.fix}
    for flag, given in (ours | {"--server-arg": settings.server_args}).items():
        if given and not starts_servers:
            raise ParityError(f"{flag} is for a server that the run starts, and this run only uses live ones")
    if settings.sie and settings.engine != "weightless":
        raise ParityError("--sie runs on the weightless engine; for a live SIE, give its URLs in --routes")
    if settings.engine == "weightless" and (settings.weights or settings.gpus or settings.tp):
        raise ParityError("--weights, --gpus and --tp need --engine cpu or --engine cuda")
    if settings.engine == "weightless" and any(spec.kind == "rust" and not spec.url for spec in routes):
        raise ParityError("the rust route needs --engine cpu or --engine cuda: it runs inside the scheduler")


def _anchored(word: str) -> str:
    """A server runs in a folder of its own, where a relative path such as a template's would not be found."""
    flag, equals, value = word.rpartition("=")
    return f"{flag}{equals}{Path(value).resolve()}" if os.path.isfile(value) else word  # noqa: PTH113 - JSON is no path


class Session:
    """Safe to use from several threads. Everything that it started ends with it."""

    def __init__(self, settings: Settings, progress: Progress = SILENT) -> None:
        check_secrets(settings)
        # The library quotes the options that it rejects, and it runs offline, so it has no use for credentials.
        settings = structs.replace(settings, renderer_options=map_strings(hide_in_urls, settings.renderer_options))
        self.settings, self.progress = settings, progress
        forget_failures()
        self.routes = self._placed(parse_routes(settings.routes))
        self.names = [str(spec) for spec in parse_routes(settings.routes)]
        urls = list(dict.fromkeys(spec.url for spec in self.routes if spec.url))
        self.only_live = all(spec.url for spec in self.routes)
        _check(settings, self.routes, starts_servers=not self.only_live)
        self.manifests = load_manifests([Path(folder) for folder in settings.family_paths])
        self._models = {model_name(model): model for model in settings.models}
        if len(self._models) < len(set(settings.models)):
            raise ParityError("two models end in the same name, which cell ids could not tell apart")
        self.used: dict[str, FamilyInfo] = {}
        self._built: dict[str, Family] = {}
        self._tokenizers = WeakValueDictionary[str, Tokenizer]()
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        with ExitStack() as stack:
            self.live = {url: stack.enter_context(live.reach(url, urls, settings)) for url in urls}
            self.engine = stack.enter_context(new_engine(settings, progress))
            self._catalog = self.engine.catalog(self.manifests)
            self.manifests |= self._catalog
            self.releases = self.releases_of(settings)
            self.families = self.families_of(settings)
            self._check_live()
            self._check_distinct()
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _placed(self, specs: list[RouteSpec]) -> list[RouteSpec]:
        """Say which server each route uses. One that is left unpinned uses each release in turn."""
        specs = [replace(s, version=releases.resolve(s.release, self.progress)) if s.release else s for s in specs]
        if self.settings.url:
            if all(spec.pinned for spec in specs):
                raise ParityError("--url would not be used: every route names its own release or URL")
            return [spec if spec.pinned else replace(spec, url=self.settings.url) for spec in specs]
        pinned = next((spec for spec in specs if spec.pinned), None)
        if pinned is None or self.settings.releases:
            return specs
        # The worker posts to the same server as the route that it is compared with.
        return [replace(pinned, kind=s.kind) if s.kind in ("queued", "template") and not s.pinned else s for s in specs]

    def release_of(self, spec: RouteSpec, column: str) -> str | None:
        return self.live[spec.url].release if spec.url else spec.release or column

    def releases_of(self, settings: Settings) -> list[str]:
        if all(spec.pinned for spec in self.routes):
            told = [self.release_of(spec, "") for spec in (*self.routes[1:], self.routes[0])]
            return [next(filter(None, [*told, *settings.releases]), UNKNOWN_RELEASE)]
        chosen = (releases.resolve(each, self.progress) for each in settings.releases or releases.DEFAULT_RELEASES)
        return sorted(set(chosen), key=Version)

    def releases_for(self, family: str) -> list[str]:
        pinned = None if self.settings.releases else self.engine.pinned_release(family)
        return [pinned] if pinned else self.releases

    def families_of(self, settings: Settings) -> list[str]:
        names = [each for name in settings.families for each in (self.manifests if name == "all" else [name])]
        for name in names:
            if name not in self.manifests:
                raise ParityError(unknown("family", name, [*self.manifests, "all"]))
        chosen = list(dict.fromkeys([*names, *map(model_name, settings.models)]))
        if chosen or not self.live:
            return chosen or list(self._catalog or DEFAULT_FAMILIES)
        return [self._family_of(list(self.live.values()))] if settings is self.settings else self.families

    def _family_of(self, servers: list[Server]) -> str:
        server = next((each for each in servers if each.model_path), servers[0])
        if server.weightless and server.weightless["stand_in"] and server.weightless["family"] in self.manifests:
            return str(server.weightless["family"])
        model = server.model_path or server.model
        if "://" in model:
            raise ParityError(
                f"{server.endpoint.name} loads its model from {hide_in_urls(model)}: "
                "name its template with --model or --family"
            )
        if server.weightless and Path(server.weightless["folder"]).is_dir():
            self._models[model_name(model)] = server.weightless["folder"]
        elif Path(model).is_absolute() and not Path(model).is_dir():
            raise ParityError(
                f"{server.endpoint.name} loads its model from {model}, which is not on this machine: "
                "name its template with --model or --family"
            )
        else:
            self._models[model_name(model)] = f"{model}@{server.revision}" if server.revision else model
            try:
                self.family(model_name(model))
            except ParityError as error:
                raise ParityError(f"{error} Or name the server's template with --model or --family.") from None
        return model_name(model)

    def _check_live(self) -> None:
        if self.live and len(self.families) > 1:
            raise ParityError("a live server has one model: give one --family or --model")
        if all(spec.pinned for spec in self.routes):
            for wanted in self.settings.releases:
                if releases.resolve(wanted, self.progress) != self.releases[0] != wanted:
                    raise ParityError(f"--release {wanted} was asked for, but these routes run {self.releases[0]}")

    def _check_distinct(self) -> None:
        def placed(spec: RouteSpec) -> object:
            kind = "queued" if spec.kind == "template" and not self.settings.sie else spec.kind
            return kind, spec.url, [spec.version or release for release in self.releases]

        for name, spec in zip(self.names[1:], self.routes[1:], strict=True):
            if placed(spec) == placed(self.routes[0]) and name != self.names[0]:
                raise ParityError(f"{self.names[0]} and {name} are the same route here, so they always agree")

    def family(self, name: str) -> Family:
        """Its folder is fetched or built on first use."""
        settings, code = self.settings, self.settings.trust_remote_code
        with self._locks[name]:
            if name not in self._built:
                if name in self._models:
                    family = from_model(self._models[name], self.progress, code=code, manifests=self.manifests.values())
                else:
                    own = settings.real_models or settings.weights == "real"
                    family = from_manifest(name, self.manifests[name], self.progress, own_model=own, code=code)
                self._built[name] = self._with_settings(replace(family, name=name))
            return self._built[name]

    def _with_settings(self, family: Family) -> Family:
        flags = with_template_defaults([*family.server_args, *map(_anchored, server_flags(self.settings))])
        # They become part of requests and prompts, which reports show whole.
        kwargs = map_strings(hide_in_urls, family.template_kwargs | self.settings.template_kwargs)
        if HIDDEN in f"{flags}{kwargs}":
            self.progress.notice(f"{family.name}: the template gets {HIDDEN} for a URL's user, password and query.")
        return replace(family, server_args=flags, template_kwargs=kwargs)

    def tokenizer(self, name: str) -> Tokenizer:
        family = self.family(name)
        with self._locks[name]:
            tokenizer = self._tokenizers.get(name) or Tokenizer(family)
            self._tokenizers[name] = tokenizer
        stand_in = self.stands_in(family)
        self.used[name] = FamilyInfo(
            family.model,
            sha256(tokenizer.source),
            tokenizer.sha256 if stand_in or not family.stand_in else None,
            stand_in,
            () if self.only_live else public_flags(family.server_args),
            family.template_kwargs,
        )
        return tokenizer

    def stands_in(self, family: Family) -> bool:
        """Whether counts come from the stand-in tokenizer. A live server counts with its own."""
        if not self.only_live:
            return family.stand_in
        return any(server.weightless and server.weightless["stand_in"] for server in self.live.values())
