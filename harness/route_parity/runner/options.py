"""Settings, read once and sorted by who needs them. Nothing here installs, fetches or connects."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from route_parity.core.errors import ParityError
from route_parity.core.report import BuildKind, Shard
from route_parity.core.secrets import hide_in_urls, map_strings
from route_parity.engines import registry
from route_parity.engines.base.engine import Engine, LaunchOptions, WholeServerOptions
from route_parity.engines.live.connect import LiveOptions
from route_parity.installs.names import BuildName, build_name, told_apart
from route_parity.models.library import ModelOptions
from route_parity.runner.route_specs import WrittenRoute, parse_routes
from route_parity.runner.setting_checks import check_secrets
from route_parity.runner.settings import Settings


class BuildChoice(NamedTuple):
    engine: Engine
    name: BuildName


@dataclass(frozen=True)
class RouteChoice:
    name: str
    """In cells and reports. It has a build's label in place of its path, and no secret."""
    kind: str
    build: BuildChoice | None = None
    url: str | None = None
    library_version: str | None = None

    @property
    def pinned(self) -> bool:
        """It has a server of its own choosing, and does not run on each of the run's builds in turn."""
        return bool(self.build or self.url)


@dataclass(frozen=True)
class MeasureOptions:
    concurrency: int | None
    generate: int | None
    counts_suffice: bool
    input_logprobs: bool
    library_options: Mapping[str, Any]


@dataclass(frozen=True)
class Options:
    routes: tuple[RouteChoice, ...]
    builds: tuple[BuildChoice, ...]
    """Empty for the default ones."""
    families: tuple[str, ...]
    url: str | None
    sie: str | None
    shard: Shard | None
    servers: int | None
    models: ModelOptions
    launch: LaunchOptions
    live: LiveOptions
    measure: MeasureOptions

    @property
    def labels(self) -> set[str]:
        """Of the builds that it names."""
        named = [*self.builds, *(route.build for route in self.routes if route.build)]
        return {each.name.label for each in named}


def build_choice(text: str) -> BuildChoice:
    engine = registry.engine_of(text)
    return BuildChoice(engine, build_name(engine.project, registry.without_engine(text)))


def _build_choices(texts: list[str]) -> dict[str, BuildChoice]:
    written = {text: build_choice(text) for text in texts}
    apart = told_apart(choice.name for choice in written.values())
    return {text: BuildChoice(engine, apart[name]) for text, (engine, name) in written.items()}


def _route_choice(route: WrittenRoute, builds: Mapping[str, BuildChoice]) -> RouteChoice:
    if route.build is None:
        return RouteChoice(str(route), route.kind, url=route.url, library_version=route.version)
    build = builds[route.build]
    name = str(route) if build.name.kind is BuildKind.RELEASE else f"{route.kind}@{build.name.label}"
    return RouteChoice(name, route.kind, build)


def _shard(text: str | None) -> Shard | None:
    if text is None:
        return None
    found = re.fullmatch(r"(\d+)/(\d+)", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ParityError(f"--shard takes I/N with I from 1 to N, not {text!r}")
    return Shard(int(found[1]), int(found[2]))


def _whole_server(settings: Settings) -> WholeServerOptions | None:
    if settings.engine == "weightless":
        if settings.weights or settings.gpus or settings.tp:
            raise ParityError("--weights, --gpus and --tp need --engine cpu or --engine cuda")
        return None
    if settings.engine == "cpu" and (settings.gpus or settings.tp):
        raise ParityError("--gpus and --tp need --engine cuda")
    return WholeServerOptions(settings.engine, settings.weights, settings.gpus, settings.tp, settings.start_timeout)


def _check_all_live(settings: Settings) -> None:
    given = {
        "--engine": settings.engine != "weightless",
        "--sie": settings.sie,
        "--fix": settings.fix,
        "--server-arg": settings.server_args,
    }
    for flag, value in given.items():
        if value:
            raise ParityError(f"{flag} is for a server that the run starts, and this run only uses live ones")


def options_of(settings: Settings, logs: Path | None = None) -> Options:
    """Without `logs`, nothing is kept of a server that fails but the end of its log."""
    check_secrets(settings)
    written = parse_routes(settings.routes)
    builds = _build_choices([*settings.releases, *(route.build for route in written if route.build)])
    routes = tuple(_route_choice(route, builds) for route in written)
    if settings.url and all(route.pinned for route in routes):
        raise ParityError("--url would not be used: every route names its own release or URL")
    if all(route.url or (settings.url and not route.build) for route in routes):
        _check_all_live(settings)
    return Options(
        routes=routes,
        builds=tuple(dict.fromkeys(builds[text] for text in settings.releases)),
        families=settings.families,
        url=settings.url,
        sie=settings.sie,
        shard=_shard(settings.shard),
        servers=settings.servers,
        models=ModelOptions(
            settings.models,
            settings.family_paths,
            own_files=settings.real_models or settings.weights == "real",
            trust_remote_code=settings.trust_remote_code,
            template_kwargs=settings.template_kwargs,
        ),
        launch=LaunchOptions(
            _whole_server(settings),
            settings.server_args,
            as_sent=settings.fix == "as-sent",
            timeout=settings.timeout,
            logs=logs,
        ),
        live=LiveOptions(
            settings.served_models,
            settings.api_key_envs,
            settings.headers,
            settings.ca_bundles,
            settings.timeout,
            settings.retries,
            settings.concurrency,
        ),
        measure=MeasureOptions(
            settings.concurrency,
            settings.generate,
            counts_suffice=settings.evidence == "count",
            input_logprobs=settings.input_logprobs,
            # A library quotes the options that it rejects, and it runs offline, so it has no use for credentials.
            library_options=map_strings(hide_in_urls, settings.renderer_options),
        ),
    )
