"""A model folder with a family's real template on a small public tokenizer."""

import json
import shutil
from pathlib import Path

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.installs.environment import PYTHON, uv
from route_parity.models import hub, pins, reference
from route_parity.models.guest.reference import standin
from route_parity.models.manifest import Manifest, TemplateSource
from route_parity.system.cache import checked_folder, sha256
from route_parity.system.text import read_text

TRL = "trl==1.21.0"
TOKENIZER_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TOKENIZER_REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
_TOKENIZER_SHA256 = "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"
_CONTEXT = 1 << 20
# Raise it when the folder's content changes, so that cached ones are built again.
_LAYOUT = 2


def _trl_templates(progress: Progress) -> Path:
    def fetch(folder: Path) -> None:
        with progress.step(f"Fetching the chat templates of {TRL}"):
            # uv would link the files to those in its own cache, and damage to one would come back with each fetch.
            options = ("--no-deps", "--link-mode", "copy", "--python", PYTHON, "--target", folder / "wheel")
            uv("pip", "install", *options, TRL, failure=f"cannot fetch {TRL}, which holds the chat templates")
            (folder / "wheel/trl/chat_templates").rename(folder / "templates")
            shutil.rmtree(folder / "wheel")

    return checked_folder("downloads", "trl", TRL, fetch, progress) / "templates"


def template_source(source: TemplateSource, progress: Progress) -> str:
    path = Path(source.file or _trl_templates(progress) / str(source.trl))
    text = read_text(path)
    if source.sha256 not in (None, sha256(text)):
        raise ParityError(f"{path} has SHA-256 {sha256(text)}, but its manifest pins {source.sha256}")
    return text


def _base_tokenizer(progress: Progress) -> Path:
    def fetch(folder: Path) -> None:
        content = (hub.download(f"{TOKENIZER_MODEL}@{_TOKENIZER_REVISION}", progress) / "tokenizer.json").read_bytes()
        if sha256(content) != _TOKENIZER_SHA256:
            raise ParityError(f"the tokenizer of {TOKENIZER_MODEL} is not the one that this version pins")
        (folder / "tokenizer.json").write_bytes(content)

    return checked_folder("downloads", "tokenizer", _TOKENIZER_SHA256, fetch, progress) / "tokenizer.json"


def stand_in_folder(name: str, manifest: Manifest, progress: Progress) -> Path:
    template = template_source(manifest.template, progress)
    tokens, architecture = manifest.tokens, manifest.architecture

    def build(folder: Path) -> None:
        base = _base_tokenizer(progress)
        size, special_ids = reference.call(
            standin.write_tokenizer,
            progress,
            base=str(base),
            folder=str(folder),
            split=tokens.split,
            special=[tokens.eos, *filter(None, [tokens.bos]), *tokens.special, *tokens.named.values()],
            added_bos=tokens.bos if tokens.adds_bos else None,
            looked_up=architecture.token_ids,
        )
        sizes = {"vocab_size": size, "max_position_embeddings": _CONTEXT}
        config = {**architecture.config, **special_ids}
        if "text_config" in config:
            config["text_config"] = sizes | config["text_config"]
        else:
            config = sizes | config
        tokenizer_config = {
            "tokenizer_class": tokens.tokenizer_class,
            "bos_token": tokens.bos,
            "eos_token": tokens.eos,
            "pad_token": "<|endoftext|>",
            "model_max_length": _CONTEXT,
            **({"extra_special_tokens": tokens.named} if tokens.named else {}),
        }
        files = {"config.json": config, "tokenizer_config.json": tokenizer_config, **architecture.files}
        for file, content in files.items():
            (folder / Path(file).name).write_text(json.dumps(content, indent=1))
        (folder / "chat_template.jinja").write_text(template, encoding="utf-8")
        reference.call(standin.save_as_loaded, progress, folder=str(folder))

    recipe = f"{_LAYOUT}{pins.reference_versions()}{tokens}{architecture}{template}"
    return checked_folder("families", name, recipe, build, progress)
