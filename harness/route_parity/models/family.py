"""A family, ready to serve: a model folder, and what its manifest says of serving it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.models import hub
from route_parity.models.manifest import Manifest
from route_parity.models.standin import stand_in_folder


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    model: str
    """What a server is told to load: a repo name, or an absolute path. Engines read meaning into it."""
    folder: Path
    stand_in: bool
    is_named_model: bool = False
    """The user named the model itself, and not a manifest."""
    tool_call_parser: str | None = None
    reasoning_parser: str | None = None
    server_args: tuple[str, ...] = field(default=(), repr=False)
    """As the manifest has them, secrets and all."""
    template_kwargs: dict[str, Any] = field(default_factory=dict)
    oldest_release: str | None = None
    trust_remote_code: bool = False
    renderer: str | None = None

    @cached_property
    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / "config.json").read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise ParityError(f"{self.model} has no readable config.json: {error}") from None

    @property
    def multimodal(self) -> bool:
        return "vision_config" in self.config


def from_manifest(name: str, manifest: Manifest, progress: Progress, *, own_model: bool, code: bool) -> Family:
    folder = (
        hub.download(manifest.model, progress, code=code) if own_model else stand_in_folder(name, manifest, progress)
    )
    return Family(
        name=name,
        model=manifest.model.partition("@")[0],
        folder=folder,
        stand_in=not own_model,
        tool_call_parser=manifest.tool_call_parser,
        reasoning_parser=manifest.reasoning_parser,
        server_args=manifest.server_args,
        template_kwargs=manifest.template_kwargs,
        oldest_release=manifest.oldest_release,
        trust_remote_code=code,
        renderer=manifest.renderer,
    )


def model_name(model: str) -> str:
    """The family name of a `--model`: its last part, since a cell id keeps slashes for itself."""
    if Path(model).is_dir():
        return Path(model).resolve().name
    return model.rpartition("/")[2] if "@" not in model else model.partition("/")[2].replace("/", "-") or model


def from_model(model: str, progress: Progress, *, code: bool, manifests: Iterable[Manifest] = ()) -> Family:
    """A model's own template, tokenizer and config, from a folder or from the Hub."""
    local = Path(model).is_dir()
    folder = Path(model).resolve() if local else hub.download(model, progress, code=code)
    served_as = str(folder) if local else model.partition("@")[0]
    family = Family(model_name(model), served_as, folder, stand_in=False, is_named_model=True, trust_remote_code=code)
    kind = family.config.get("model_type")
    # What keeps an old release from serving a built-in family is its architecture.
    alike = (each.oldest_release for each in manifests if each.architecture.config.get("model_type") == kind)
    return replace(family, oldest_release=next(alike, None))
