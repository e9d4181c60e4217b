"""Writing the `tokenizer.json` of a stand-in."""

import json
from pathlib import Path

from .loading import load_tokenizer


def write_tokenizer(
    base: str, folder: str, split: str | None, special: list[str], added_bos: str | None, looked_up: dict[str, str]
) -> tuple[int, dict[str, int | None]]:
    """Returns the size of the vocabulary, and `looked_up` with each token's id in its place."""
    from tokenizers import AddedToken, Regex, Tokenizer, pre_tokenizers, processors

    description = json.loads(Path(base).read_bytes())
    vocabulary = description["model"]["vocab"]
    # The base lacks some bytes and would drop them, hiding any difference in them.
    for byte in sorted(pre_tokenizers.ByteLevel.alphabet()):
        vocabulary.setdefault(byte, len(vocabulary))
    tokenizer = Tokenizer.from_str(json.dumps(description))
    if split:
        as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(split), "isolated"), as_bytes])
    tokenizer.add_special_tokens([AddedToken(token, normalized=False) for token in special])
    if added_bos:
        bos = {"id": "BOS", "ids": [tokenizer.token_to_id(added_bos)], "tokens": [added_bos]}
        tokenizer.post_processor = processors.TemplateProcessing(
            single="BOS $A", pair="BOS $A BOS $B", special_tokens=[bos]
        )
    tokenizer.save(f"{folder}/tokenizer.json", pretty=False)
    return tokenizer.get_vocab_size(), {field: tokenizer.token_to_id(token) for field, token in looked_up.items()}


def save_as_loaded(folder: str) -> None:
    """Some releases split text as the tokenizer's class does, and some as its file says. Make those one."""
    load_tokenizer(folder).backend_tokenizer.save(f"{folder}/tokenizer.json", pretty=False)
