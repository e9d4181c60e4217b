"""What a run can be told: by flags, by `route-parity.yaml` or from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from msgspec.structs import fields, replace

from route_parity.core.errors import ParityError, unknown
from route_parity.core.known import DEFAULT_ROUTES

CONFIG_FILE = "route-parity.yaml"
_PATHS = ("requests", "case_paths", "family_paths", "known", "out", "previous")
# Taking an empty one for none would check something else, and that might pass.
_WHAT_IS_CHECKED = ("url", "sie", "families", "models", "releases", "requests", "cases", "case_paths", "family_paths")
_PATHS_IF_THERE = ("models", "ca_bundles")


class Settings(Struct, frozen=True, kw_only=True, rename="kebab"):
    """Each field is a flag of `route-parity run`; docs/reference.md describes them."""

    families: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    releases: tuple[str, ...] = ()
    routes: tuple[str, ...] = (DEFAULT_ROUTES,)
    cases: tuple[str, ...] = ()
    requests: tuple[str, ...] = ()
    case_paths: tuple[str, ...] = ()
    family_paths: tuple[str, ...] = ()
    real_models: bool = False
    trust_remote_code: bool = False
    server_args: tuple[str, ...] = ()
    template_kwargs: dict[str, Any] = {}
    renderer_options: dict[str, Any] = {}
    engine: Literal["weightless", "cpu", "cuda"] = "weightless"
    sie: str | None = None
    fix: Literal["as-sent"] | None = None
    weights: Literal["real", "dummy"] | None = None
    gpus: str | None = None
    tp: Annotated[int, Meta(ge=1)] | None = None
    start_timeout: Annotated[float, Meta(gt=0)] = 1800
    servers: Annotated[int, Meta(ge=1)] | None = None
    url: str | None = None
    served_models: tuple[str, ...] = ()
    api_key_envs: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    ca_bundles: tuple[str, ...] = ()
    input_logprobs: bool = False
    concurrency: Annotated[int, Meta(ge=1)] | None = None
    timeout: Annotated[float, Meta(gt=0)] = 60
    retries: Annotated[int, Meta(ge=0)] = 6
    generate: Annotated[int, Meta(ge=1, le=1024)] | None = None
    known: str | None = None
    evidence: Literal["ids", "count"] = "ids"
    require_retention: Literal["none", "template", "tool-cycle", "all"] | None = None
    shard: str | None = None
    previous: str | None = None
    out: str = "reports"


def config_path(given: str | None) -> Path | None:
    return Path(given) if given else Path(CONFIG_FILE) if Path(CONFIG_FILE).exists() else None


def load_config(path: Path | None) -> Settings:
    """Paths in the file are relative to the file."""
    if path is None:
        return Settings()
    from route_parity.system.yaml import YamlFile

    file = YamlFile(path)
    settings = file.typed(file.root, Settings)

    def beside(name: str, value: str) -> str:
        moved = path.parent / Path(value).expanduser()
        return str(moved) if value != "-" and (name in _PATHS or moved.exists()) else value

    moved: dict[str, Any] = {}
    for name in (*_PATHS, *_PATHS_IF_THERE):
        if (value := getattr(settings, name)) and name.replace("_", "-") in file.fields(file.root):
            moved[name] = beside(name, value) if isinstance(value, str) else tuple(beside(name, each) for each in value)
    return _with_builds_beside(path.parent, replace(settings, **moved))


def _with_builds_beside(folder: Path, settings: Settings) -> Settings:
    from route_parity.engines.registry import without_engine
    from route_parity.installs.names import relative_to
    from route_parity.runner.route_specs import with_builds

    def beside(build: str) -> str:
        rest = without_engine(build)
        return build.removesuffix(rest) + relative_to(folder, rest)

    return replace(
        settings,
        releases=tuple(map(beside, settings.releases)),
        routes=tuple(with_builds(each, beside) for each in settings.routes),
        sie=settings.sie and beside(settings.sie),
    )


def overridden(base: Settings, flags: Mapping[str, Any]) -> Settings:
    """Flags win. Those that choose what to run also set aside the file's other way of choosing it."""
    import msgspec

    names = {field.name: field.encode_name for field in fields(Settings)}
    given = msgspec.to_builtins(base)
    if flags.keys() & {"families", "models"}:
        given |= {"families": (), "models": ()}
    if "url" in flags:
        given |= {"releases": ()}
    for name, value in flags.items():
        if name not in names:
            raise ParityError(unknown("setting", name, list(names)))
        if name in _WHAT_IS_CHECKED and "" in (value if isinstance(value, list | tuple) else [value]):
            raise ParityError(f"the setting `{names[name]}` was given an empty value; is a variable unset?")
        several = isinstance(getattr(base, name), tuple)
        if isinstance(value, dict):
            value = getattr(base, name) | value
        elif several:
            value = [str(each) for each in ([value] if isinstance(value, str | Path) else value)]
        given[names[name]] = str(value) if isinstance(value, Path) else value
    try:
        return msgspec.convert(given, Settings)
    except msgspec.ValidationError as error:
        raise ParityError(f"bad setting: {error}") from None
