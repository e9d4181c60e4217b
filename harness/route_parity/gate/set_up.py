"""How a run's servers were set up, and what differs between two runs."""

import json
from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from route_parity.core.keys import short_hash
from route_parity.core.report import BuildKind, RunInfo
from route_parity.gate.place import Place

USUAL = ""
"""The name of the set-up that the config file alone gives."""

# The settings that can change what one family on one release makes of a request.
_BEARING = (
    "engine",
    "family_paths",
    "fix",
    "headers",
    "real_models",
    "renderer_options",
    "served_models",
    "server_args",
    "sie",
    "template_kwargs",
    "trust_remote_code",
    "url",
    "weights",
)
_RENDER_THE_REFERENCE = ("transformers", "tokenizers", "jinja2")


def _bearing(flags: Mapping[str, Any]) -> dict[str, Any]:
    found = {name: flags[name] for name in _BEARING if name in flags}
    urls = [route.partition("=")[2] for routes in flags.get("routes", ()) for route in routes.split(",")]
    return found | {"url": urls} if any(urls) else found


def _hashed(value: Any) -> str:
    """A flag's value may be private, such as a server's address."""
    return short_hash(json.dumps(value, sort_keys=True), 6)


def name_of(overrides: Mapping[str, Any]) -> str:
    """`overrides` are the settings in which a run departs from the config file. For example, `fix+url:3fa9c2`."""
    flags = _bearing(overrides)
    return f"{'+'.join(sorted(flags)).replace('_', '-')}:{_hashed(flags)}" if flags else USUAL


def flags_of(name: str) -> str:
    return name.partition(":")[0]


class Facts(Struct, frozen=True):
    """What a prompt depends on, beside the request."""

    template: str
    tokenizer: str
    build: dict[str, str]
    """Versions, by package."""
    flags: dict[str, str]
    """Hashes, by setting."""


def facts_of(run: RunInfo, place: Place) -> Facts:
    family = run.families.get(place.family)
    build = {"release": place.release}
    build |= {f"the reference's {name}": run.versions[name] for name in _RENDER_THE_REFERENCE if name in run.versions}
    build |= run.environments.get(place.release, {})
    code = run.builds.get(place.release)
    if code and code.kind is not BuildKind.RELEASE:
        build["code"] = code.sha256[:12]
    # Where a family's files lie says nothing that their hashes do not.
    flags = {name: value for name, value in _bearing(run.flags).items() if name != "family_paths"}
    if family is None:
        return Facts("", "", build, {})
    flags |= {"server_args": family.server_args, "template_kwargs": family.template_kwargs}
    hashes = {name.replace("_", "-"): _hashed(value) for name, value in sorted(flags.items()) if value}
    return Facts(family.template_sha256[:12], (family.tokenizer_sha256 or "the server's")[:12], build, hashes)


def moved(old: Facts, new: Facts) -> tuple[str, ...]:
    found = []
    if old.template != new.template:
        found.append(f"template ({old.template} to {new.template})")
    if old.tokenizer != new.tokenizer:
        found.append(f"tokenizer ({old.tokenizer} to {new.tokenizer})")
    # A live server does not say what it has installed.
    packages = [name for name in new.build if old.build.get(name, new.build[name]) != new.build[name]]
    if packages:
        found.append(f"build ({', '.join(f'{name} {old.build[name]} to {new.build[name]}' for name in packages)})")
    if flags := [name for name in old.flags | new.flags if old.flags.get(name) != new.flags.get(name)]:
        found.append(f"flags ({', '.join(flags)})")
    return tuple(found)
