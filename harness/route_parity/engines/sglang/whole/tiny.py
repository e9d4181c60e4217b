"""A family's model folder, with sizes so small that random weights load at once."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from route_parity.models.family import Family

_SIZES = {
    "hidden_size": 32,
    # GLM-5.3 has full attention in every fourth, and a GPU's attention back end needs one such layer.
    "num_hidden_layers": 4,
    # Enough to share among the ranks of --tp.
    "num_attention_heads": 8,
    "num_key_value_heads": 8,
    "head_dim": 16,
    "global_head_dim": 16,
    # A hybrid model then has no recurrent layer: Qwen's, and Nemotron's.
    "full_attention_interval": 1,
    "hybrid_override_pattern": "****",
    "n_groups": 1,
}
_FOR_THE_REAL_LAYERS = (
    "layer_types",
    "layers_block_type",
    "mlp_layer_types",
    "final_logit_softcapping",
    "quantization_config",
    "index_topk",
)
# SGLang asks a GPU about sparse attention while it reads its flags. Neither type has a part in rendering.
_DENSE_TYPES = {"glm_moe_dsa": "deepseek_v3"}


def _shrunk(config: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in config.items() if key not in _FOR_THE_REAL_LAYERS}
    if kept.get("model_type") in _DENSE_TYPES:
        kept["model_type"] = _DENSE_TYPES[kept["model_type"]]
    return kept | ({"text_config": _shrunk(kept["text_config"])} if "text_config" in kept else _SIZES)


def tiny_family(family: Family, folder: Path) -> Family:
    """The same template, tokenizer, processor, architecture name and vision config, in a new folder."""
    folder.mkdir()
    for file in family.folder.iterdir():
        if file.name == "config.json":
            (folder / file.name).write_text(json.dumps(_shrunk(json.loads(file.read_bytes()))))
        else:
            (folder / file.name).symlink_to(file)
    return replace(family, folder=folder)


def architecture(family: Family) -> str:
    return str(json.loads((family.folder / "config.json").read_bytes())["architectures"][0])
