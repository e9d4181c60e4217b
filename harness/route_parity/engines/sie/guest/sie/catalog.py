"""The profiles that take tools, as SIE's own loader resolves them."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from sie_server import cli
from sie_server.core.loader import load_model_configs


def _sglang_pins() -> dict[str, str]:
    """For each adapter module, what its bundle asks of SGLang."""
    pins: dict[str, str] = {}
    for file in sorted(cli._DEFAULT_BUNDLES_DIR.glob("*.yaml")):
        bundle = yaml.safe_load(file.read_bytes())
        if pin := (bundle.get("deps") or {}).get("sglang"):
            pins |= dict.fromkeys(bundle["adapters"], pin["version"] if isinstance(pin, dict) else pin)
    return pins


def _profiles_in(file: Path, pins: dict[str, str]) -> Iterator[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as alone:
        shutil.copy(file, alone)
        configs = load_model_configs(alone)
    drafts = {
        repo: revision for config in configs.values() for repo, revision in config.speculative_draft_revisions().items()
    }
    for name, config in configs.items():
        if (task := config.tasks.generate) and task.capabilities.tools:
            profile = config.resolve_profile("default")
            yield {
                "id": name,
                "file": str(file),
                "siblings": list(configs),
                "repo": config.hf_id,
                "revision": config.hf_revision,
                "drafts": drafts,
                "sglang": pins.get(profile.adapter_path.partition(":")[0]),
                "template_kwargs": task.chat_template_kwargs,
                "schema_in_prompt": profile.runtime.get("schema_in_prompt") is not False,
                "loadtime": dict(profile.loadtime),
            }


def profiles() -> list[dict[str, Any]]:
    pins = _sglang_pins()
    # Loading a file is slow, and most are of embedding models.
    files = (file for file in Path(cli.DEFAULT_MODELS_DIR).glob("*.yaml") if b"tools" in file.read_bytes())
    return [profile for file in sorted(files) for profile in _profiles_in(file, pins)]
