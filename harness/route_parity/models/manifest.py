"""Family manifests: the YAML files in `templates/`, and users' own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, field, structs
from packaging.version import Version

from route_parity.core.errors import InputError, unknown
from route_parity.core.secrets import hide_in_addresses
from route_parity.system.places import BUILTIN_FAMILIES
from route_parity.system.yaml import YamlFile

DEFAULT_FAMILIES = ("qwen3", "qwen3.5", "qwen3.6", "qwen3.8", "glm-5", "glm-5.3", "gemma-4", "llama-3.1")


class TemplateSource(Struct, frozen=True):
    trl: str | None = None
    file: str | None = None
    sha256: str | None = None

    def __post_init__(self) -> None:
        if (self.trl is None) == (self.file is None):
            raise ValueError("give either `trl` (a template in the trl wheel) or `file` (one of your own)")
        if self.trl and not self.sha256:
            raise ValueError("a `trl` template needs its `sha256`")


class Tokens(Struct, frozen=True):
    eos: str = "<|im_end|>"
    bos: str | None = None
    adds_bos: bool = False
    special: tuple[str, ...] = ()
    named: dict[str, str] = {}
    tokenizer_class: str = "GPT2Tokenizer"
    split: str | None = None
    """A regular expression for the pieces that no token crosses, if the class takes them from the file."""


class Architecture(Struct, frozen=True):
    config: dict[str, Any] = field(
        default_factory=lambda: {"architectures": ["LlamaForCausalLM"], "model_type": "llama"}
    )
    token_ids: dict[str, str] = {}
    files: dict[str, Any] = {}


class Manifest(Struct, frozen=True):
    model: str
    template: TemplateSource
    like: str | None = None
    tokens: Tokens = Tokens()
    architecture: Architecture = Architecture()
    tool_call_parser: str | None = None
    reasoning_parser: str | None = None
    renderer: str | None = None
    """Its name in the `renderers` library."""
    server_args: tuple[str, ...] = ()
    template_kwargs: dict[str, Any] = {}
    oldest_release: str | None = None

    def __post_init__(self) -> None:
        if hide_in_addresses(self.model) != self.model:
            raise ValueError("`model` is a repo's name, not a URL with a user, a password or a query")
        if self.oldest_release:
            Version(self.oldest_release)


def load_manifests(own_folders: Sequence[Path] = ()) -> dict[str, Manifest]:
    """Every family by name. One of the user's replaces a built-in one of the same name."""
    paths: dict[str, Path] = {}
    for folder in (BUILTIN_FAMILIES, *own_folders):
        found = sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])
        if not found:
            raise InputError(folder, None, "expected a folder with family manifests (*.yaml)")
        paths |= {path.stem: path for path in found}
    loaded: dict[str, Manifest] = {}

    def load(name: str, heirs: tuple[str, ...]) -> Manifest:
        if name in loaded:
            return loaded[name]
        file = YamlFile(paths[name])
        manifest, written = file.typed(file.root, Manifest), file.fields(file.root)
        if manifest.template.file:
            template = structs.replace(manifest.template, file=str(paths[name].parent / manifest.template.file))
            manifest = structs.replace(manifest, template=template)
        if manifest.like:
            if manifest.like not in paths:
                raise file.error(written["like"], unknown("family", manifest.like, list(paths)))
            if manifest.like in (name, *heirs):
                raise file.error(written["like"], "`like` leads back to this family")
            own = {key: getattr(manifest, key) for key in written}
            manifest = structs.replace(load(manifest.like, (name, *heirs)), **own)
        loaded[name] = manifest
        return manifest

    return {name: load(name, ()) for name in sorted(paths)}
