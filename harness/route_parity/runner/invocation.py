"""A run's settings as a command line and as a record, with no secret in either."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import fields

from route_parity.core.secrets import HIDDEN, hide_in_addresses, hide_in_urls, map_strings, public_url, split_url_prefix
from route_parity.engines import registry
from route_parity.installs.names import is_release
from route_parity.runner.route_specs import parse_routes
from route_parity.runner.settings import Settings

# Every other setting that ends in `s` has a flag that repeats, and is named in the singular.
_FLAG_KEEPS_ITS_S = (
    "routes",
    "requests",
    "real_models",
    "gpus",
    "servers",
    "weights",
    "retries",
    "previous",
    "input_logprobs",
)
# They do not change a cell.
_NOT_FOR_REPRO: tuple[str, ...] = (
    "cases",
    "shard",
    "servers",
    "out",
    "previous",
    "known",
    "require_retention",
    "evidence",
)


def flag_of(setting: str) -> str:
    if setting == "families":
        return "--family"
    flag = "--" + setting.replace("_", "-")
    return flag if setting in _FLAG_KEEPS_ITS_S else flag.removesuffix("s")


def server_flags(settings: Settings) -> tuple[str, ...]:
    """With their real values, for a server. `public_flags` gives the form to show."""
    return registry.DEFAULT.read_flags(settings.server_args)


def _public(name: str, settings: Settings) -> Any:
    value = getattr(settings, name)
    if name == "url":
        return value and public_url(value)
    if name == "routes":
        return (",".join(map(str, parse_routes(value))),)
    if name == "server_args":
        flags = registry.DEFAULT.public_flags(server_flags(settings))
        return (shlex.join(flags),) if flags else ()
    if name in ("served_models", "api_key_envs", "headers", "ca_bundles"):
        parts = [(f"{url}=" if url else "", rest) for url, rest in map(split_url_prefix, value)]
        if name == "headers":
            # Only a value that is taken from the environment can be shown.
            keep = re.compile(r"[\w-]+:\s*(Bearer |Basic )?\$\{?\w+\}?")
            parts = [
                (url, rest if keep.fullmatch(rest) else f"{rest.partition(':')[0]}: {HIDDEN}") for url, rest in parts
            ]
        return tuple(url + hide_in_addresses(rest) for url, rest in parts)
    return map_strings(hide_in_urls, value) if isinstance(value, dict) else value


def differences(settings: Settings, base: Settings) -> dict[str, Any]:
    names = (field.name for field in fields(Settings))
    return {name: _public(name, settings) for name in names if getattr(settings, name) != getattr(base, name)}


def _words(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = tuple(f"{key}={json.dumps(each)}" for key, each in value.items())
    if isinstance(value, bool):
        yield flag_of(name) if value else f"--no-{flag_of(name)[2:]}"
        return
    for each in value if isinstance(value, tuple) else [value]:
        yield from [f"{flag_of(name)}={each}"] if str(each).startswith("-") else [flag_of(name), str(each)]


def _program() -> list[str]:
    """`make run` uses an environment that is not on the PATH."""
    script = Path(sys.executable).with_name("route-parity")
    if (found := shutil.which("route-parity")) and Path(found).resolve() == script.resolve():
        return ["route-parity"]
    if not script.exists():
        return [sys.executable, "-m", "route_parity"]
    return [str(script.relative_to(Path.cwd()) if script.is_relative_to(Path.cwd()) else script)]


def _id_says_where(settings: Settings, base: Settings) -> bool:
    """Whether a cell's id is enough to choose its family and its build."""
    if settings.url or settings.sie or any(route.build or route.url for route in parse_routes(settings.routes)):
        return False
    if not all(map(is_release, settings.releases)):
        return False
    return not (settings.models or base.models or base.families or base.releases)


class ReproCommand:
    def __init__(self, settings: Settings, base: Settings, config: str | None) -> None:
        left_out = _NOT_FOR_REPRO
        if _id_says_where(settings, base):
            left_out += ("families", "releases")
        changed = {name: value for name, value in differences(settings, base).items() if name not in left_out}
        options = [
            *(["--config", config] if config else []),
            *(w for each in changed.items() for w in _words(*each)),
        ]
        self._before, self._after = shlex.join([*_program(), "repro"]), shlex.join(options)
        self._known = (
            f" --known {shlex.quote(settings.known)}" if settings.known and settings.known != base.known else ""
        )

    def __call__(self, cell_id: str, *, against_baseline: bool = False) -> str:
        command = f"{self._before} {shlex.quote(cell_id)} {self._after}".rstrip()
        return command + self._known if against_baseline else command
