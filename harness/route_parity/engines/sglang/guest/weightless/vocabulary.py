"""One parsed vocabulary for all the tokenizers that have it.

A server reads its `tokenizer.json`, or copies the result, up to five times. Nearly all of that work is for the
vocabulary and its merges, which never change, and which most families have in common.
"""

import copy
import json
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import msgspec
from tokenizers import AddedToken, Tokenizer, models

_STAGES = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
_from_file, _load_json, _Bpe = Tokenizer.from_file, json.load, models.BPE
_deep_copiers = dict(vars(copy)["_deepcopy_dispatch"])
_LARGE = 10_000


class _Vocabulary:
    """The `model` section of a BPE tokenizer's file, as Python data and as the library's own object."""

    def __init__(self, section: bytes) -> None:
        self.data = json.loads(section)
        self.data["merges"] = [
            tuple(each.split(" ") if isinstance(each, str) else each) for each in self.data["merges"]
        ]
        self.empty = self.data | {"vocab": {}, "merges": []}
        self.model = Tokenizer.from_str(f'{{"model": {section.decode()}}}').model


_loaded: dict[bytes, _Vocabulary] = {}


def _sections(file: str | Path) -> dict[str, msgspec.Raw]:
    return msgspec.json.decode(Path(file).read_bytes(), type=dict[str, msgspec.Raw])


def _parsed(file: str) -> tuple[dict[str, Any], _Vocabulary]:
    """With an empty `model` section. Raises unless `load` has seen the file's vocabulary."""
    sections = _sections(file)
    vocabulary = _loaded[bytes(sections["model"])]
    return json.loads(msgspec.json.encode(sections | {"model": vocabulary.empty})), vocabulary


def _json(file: IO[Any], **options: Any) -> Any:
    with suppress(Exception):
        if Path(file.name).name == "tokenizer.json" and not options:
            description, vocabulary = _parsed(file.name)
            return description | {"model": {key: copy.copy(value) for key, value in vocabulary.data.items()}}
    return _load_json(file, **options)


def _read(file: str) -> Tokenizer:
    with suppress(Exception):
        description, vocabulary = _parsed(file)
        added = description.pop("added_tokens")
        ids = [token.pop("id") for token in added]
        tokenizer = Tokenizer.from_str(json.dumps(description))
        tokenizer.model = vocabulary.model
        tokenizer.add_tokens([AddedToken(**token) for token in added])
        if ids == [tokenizer.token_to_id(token["content"]) for token in added]:
            return tokenizer
    return _from_file(file)


class BPE:
    """Tokenizer classes build their own model from the file's parts, with options of their own."""

    from_file, read_file = _Bpe.from_file, _Bpe.read_file

    def __new__(cls, vocab: Any = None, merges: Any = None, *others: Any, **options: Any) -> Any:
        empty = json.loads(Tokenizer(_Bpe(None, None, *others, **options)).to_str())["model"]
        for each in _loaded.values():
            if (each.empty, each.data["vocab"], each.data["merges"]) == (empty, vocab, merges):
                return each.model
        return _Bpe(vocab, merges, *others, **options)


def _copy(self: Tokenizer, _memo: object) -> Tokenizer:
    twin = Tokenizer(self.model)
    for stage in _STAGES:
        if getattr(self, stage) is not None:
            setattr(twin, stage, copy.deepcopy(getattr(self, stage)))
    if self.padding:
        twin.enable_padding(**self.padding)
    if self.truncation:
        twin.enable_truncation(**self.truncation)
    added = self.get_added_tokens_decoder()
    twin.add_tokens([added[number] for number in sorted(added)])
    return twin if twin.get_added_tokens_decoder() == added else Tokenizer.from_str(self.to_str())


def _copy_flat(value: Any, memo: dict[int, Any]) -> Any:
    """transformers keeps the vocabulary and the merges as Python data too. What they hold is immutable."""
    if len(value) > _LARGE and any(value == part for each in _loaded.values() for part in each.data.values()):
        return copy.copy(value)
    return _deep_copiers[type(value)](value, memo)


def load(folder: str) -> None:
    """Before a fork, so that later forks have it too. Other kinds of tokenizer are left to the library."""
    with suppress(Exception):
        if (section := bytes(_sections(Path(folder, "tokenizer.json"))["model"])) not in _loaded:
            _loaded[section] = _Vocabulary(section)


def share() -> None:
    """Before transformers is imported."""
    vars(json)["load"], vars(models)["BPE"] = _json, BPE
    vars(copy)["_deepcopy_dispatch"].update({list: _copy_flat, dict: _copy_flat})
    for name, method in (("from_file", staticmethod(_read)), ("__deepcopy__", _copy)):
        setattr(Tokenizer, name, method)
