"""A family, ready to serve: a model folder and the flags that go with it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from packaging.version import Version

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.engines.sglang.pasted import sglang_flags
from route_parity.models import hub
from route_parity.models.manifest import Manifest
from route_parity.models.standin import stand_in_folder


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    model: str
    """What a server is told to load: a repo name, or an absolute path. SGLang reads meaning into it."""
    folder: Path
    stand_in: bool
    server_args: tuple[str, ...] = field(default=(), repr=False)
    """With their real values. `public_flags` gives the form to show."""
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

    def unsupported_on(self, release: str) -> str | None:
        if self.oldest_release and Version(release) < Version(self.oldest_release):
            return f"{self.name} needs SGLang {self.oldest_release} or later"
        return None

    def launch_flags(self, directory: Path) -> list[str]:
        """For a server that runs in `directory`, where a link gives the folder its model's name."""
        link = directory / self.model
        if not link.exists():
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(self.folder)
        return [
            *self.server_args,
            "--model-path",
            self.model,
            *["--trust-remote-code"] * self.trust_remote_code,
        ]


def from_manifest(name: str, manifest: Manifest, progress: Progress, *, own_model: bool, code: bool) -> Family:
    parsers = {
        "--tool-call-parser": manifest.tool_call_parser,
        "--reasoning-parser": manifest.reasoning_parser,
    }
    flags = [word for flag, parser in parsers.items() if parser for word in (flag, parser)]
    return Family(
        name=name,
        model=manifest.model.partition("@")[0],
        folder=hub.download(manifest.model, progress, code=code)
        if own_model
        else stand_in_folder(name, manifest, progress),
        stand_in=not own_model,
        server_args=(*flags, *sglang_flags(manifest.server_args)),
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
    family = Family(model_name(model), served_as, folder, stand_in=False, trust_remote_code=code)
    kind = family.config.get("model_type")
    # What keeps an old release from serving a built-in family is its architecture.
    alike = (each.oldest_release for each in manifests if each.architecture.config.get("model_type") == kind)
    return replace(family, oldest_release=next(alike, None))
