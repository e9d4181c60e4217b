"""From SIE's model catalog to families."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from route_parity.engines.sglang.flags import without_flags
from route_parity.models.manifest import Manifest, TemplateSource

# They place or speed up the model, or bear on images or decoding, and many fail without a GPU.
_NOT_FOR_PROMPTS = re.compile(
    r"--(speculative-.*|mamba-.*|.*cuda-graph.*|.*dtype|.*-backend|quantization|page-size|mem-fraction-static"
    r"|tensor-parallel-size|nccl-port|max-running-requests|chunked-prefill-size|max-.*-(tokens|cache-size)"
    r"|disable-overlap-schedule|mm-process-config|constrained-json-.*|enable-strict-thinking)"
)
# Models that ship the template of a built-in family, or a variant of it. trl's list of templates says so.
_GEMMA_EDGE = TemplateSource(
    trl="gemma4_v5.jinja", sha256="0a2c8073c878ab1da004bee933a998606537bbb62016310352c7285c3f01c5b5"
)
_SIBLINGS: dict[str, tuple[str, TemplateSource | None]] = {
    "Qwen/Qwen3.5-122B-A10B-FP8": ("qwen3.5", None),
    "Qwen/Qwen3.6-35B-A3B": ("qwen3.6", None),
    "google/gemma-4-26B-A4B-it": ("gemma-4", None),
    "google/gemma-4-E2B-it": ("gemma-4", _GEMMA_EDGE),
    "google/gemma-4-E4B-it": ("gemma-4", _GEMMA_EDGE),
}


def prompt_flags(words: Iterable[str]) -> list[str]:
    return without_flags(_NOT_FOR_PROMPTS, words)


class LoadOptions(Struct, frozen=True):
    tool_call_parser: str | None = None
    reasoning_parser: str | None = None
    extra_launch_args: tuple[str, ...] = ()
    tensor_parallel_size: int = 1


class Profile(Struct, frozen=True):
    id: str
    """What requests call it: `MODEL`, or `MODEL:PROFILE`."""
    file: str
    siblings: tuple[str, ...]
    """All the ids of its model. SIE moves a request with a `response_format` to one of them."""
    repo: str | None
    revision: str | None
    drafts: dict[str, str | None]
    sglang: str | None
    """What its bundle asks of SGLang."""
    template_kwargs: dict[str, Any]
    schema_in_prompt: bool
    loadtime: LoadOptions

    @property
    def release(self) -> str | None:
        pinned = re.fullmatch(r"==\s*([\w.]+)", self.sglang or "")
        return pinned[1] if pinned else None

    @property
    def rendering(self) -> object:
        """Profiles that agree in this give the same prompts."""
        options = self.loadtime
        flags = (options.tool_call_parser, options.reasoning_parser, prompt_flags(options.extra_launch_args))
        return (self.file, self.sglang, self.template_kwargs, self.schema_in_prompt, flags)


def _distinct(profiles: Sequence[Profile]) -> list[Profile]:
    """Of those that render alike, the one with the shortest name."""
    kept: dict[str, Profile] = {}
    for profile in sorted(profiles, key=lambda each: (each.file, len(each.id))):
        kept.setdefault(repr(profile.rendering), profile)
    return list(kept.values())


def _manifest(profile: Profile, manifests: Mapping[str, Manifest]) -> Manifest | None:
    base = next((each for each in manifests.values() if each.model.partition("@")[0] == profile.repo), None)
    if base is None and profile.repo in _SIBLINGS:
        name, template = _SIBLINGS[profile.repo]
        base = structs.replace(manifests[name], template=template or manifests[name].template)
    return base and structs.replace(
        base,
        model="@".join(filter(None, [profile.repo, profile.revision])),
        tool_call_parser=profile.loadtime.tool_call_parser,
        reasoning_parser=profile.loadtime.reasoning_parser,
        server_args=tuple(prompt_flags(profile.loadtime.extra_launch_args)),
    )


class Catalog:
    def __init__(self, profiles: Sequence[Profile], manifests: Mapping[str, Manifest]) -> None:
        self.families: dict[str, Manifest] = {}
        self.left_out: dict[str, str] = {}
        """SIE's ids, with the reason."""
        self._served: dict[str, Profile] = {}
        for profile in _distinct(profiles):
            if not (profile.repo and profile.release):
                self.left_out[profile.id] = "it does not run a Hub model on one pinned SGLang release"
                continue
            name = profile.id.replace("/", "-") if _name(profile) in self._served else _name(profile)
            self._served[name] = profile
            if manifest := _manifest(profile, manifests):
                self.families[name] = manifest
            else:
                self.left_out[profile.id] = f"no family has `model: {profile.repo}`; add one with --family-path"

    def profile(self, family: str, model: str) -> Profile | None:
        """A family that is not one of SIE's gets the first profile of its model, which is a repo or a folder."""
        wanted = Path(model.partition("@")[0]).name
        of_model = (each for each in self._served.values() if Path(str(each.repo)).name == wanted)
        return self._served.get(family) or next(of_model, None)


def _name(profile: Profile) -> str:
    """A cell id keeps slashes for itself."""
    return profile.id.rpartition("/")[2]
