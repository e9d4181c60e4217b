"""The versions that make the reference, whichever are installed beside the harness."""

from functools import cache
from importlib import metadata
from pathlib import Path

LOCK = Path(__file__).with_name("locks") / "reference.txt"
RENDERING = ("transformers", "tokenizers", "jinja2")
# transformers loads some models' tokenizers through these, if it finds them.
_OPTIONAL = ("mistral-common", "sentencepiece", "tiktoken")


@cache
def _locked() -> dict[str, str]:
    pins = (line.partition(" ;")[0] for line in LOCK.read_text().splitlines() if not line.startswith("#"))
    return dict(pin.split("==") for pin in pins)


def _installed(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def reference_versions() -> dict[str, str]:
    """Of transformers, tokenizers and jinja2. No other versions ever render the reference."""
    return {name: _locked()[name] for name in RENDERING}


@cache
def installed_here() -> bool:
    """Whether the harness's own environment makes the reference as the locked one does."""
    present = [name for name in _OPTIONAL if _installed(name)]
    return all(_installed(name) == _locked().get(name) for name in (*RENDERING, *present))
