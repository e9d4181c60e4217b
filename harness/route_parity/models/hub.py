"""A model's small files from the Hugging Face Hub."""

from pathlib import Path

from route_parity.core.errors import ParityError
from route_parity.core.progress import Progress
from route_parity.core.secrets import hide_in_urls

_PROMPT_FILES = ["*.json", "*.jinja", "*.model", "*.tiktoken", "merges.txt", "vocab.txt"]
_WEIGHTS = ["*.safetensors", "*.index.json"]
_UNRELATED = ["*.index.json", "onnx/*", "original/*", "runs/*"]


def download(model: str, progress: Progress, *, code: bool = False, weights: bool = False) -> Path:
    """`model` is REPO or REPO@REVISION. With no network, an earlier download is used."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    repo, _, revision = model.partition("@")
    wanted = list(_PROMPT_FILES)
    if code:
        wanted.append("*.py")
    if weights:
        wanted += _WEIGHTS
    try:
        with progress.step(f"Fetching the {'weights' if weights else 'tokenizer and config'} of {model}"):
            folder = snapshot_download(
                repo,
                revision=revision or None,
                allow_patterns=wanted,
                ignore_patterns=[pattern for pattern in _UNRELATED if pattern not in wanted],
            )
    except Exception as error:  # The client raises its own errors, its HTTP library's, and ValueError.
        # The error may quote HF_ENDPOINT or a proxy's URL.
        cause = (hide_in_urls(str(error)).strip().splitlines() or [type(error).__name__])[0]
        raise ParityError(
            f"{model} is not a folder, and cannot be fetched from the Hugging Face Hub: {cause} "
            "Check the name and the network; a gated model needs HF_TOKEN."
        ) from None
    return Path(folder)
