"""Answers that servers would work out again and again, though only their arguments decide them.

Each comes from the real code. No rendering is among them.
"""

import functools
import hashlib
import inspect
import mmap
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from after_import import after_import
from jsonschema import Draft202012Validator
from tokenizers import Tokenizer

_DIGEST = 16
_SLOTS = 1 << 16
_SHORT = 20_000
# The first two parse the chat template, several times in one start. The last is done before the fork.
_OF_ONE_TEXT = ("_try_extract_ast", "detect_inline_system_support", "import_processors")


def _share_schema_checks() -> None:
    """Checking a tool's schema takes longer than rendering it. What one fork has found valid, the others need not."""
    check, valid = Draft202012Validator.check_schema, mmap.mmap(-1, _SLOTS * _DIGEST)

    def check_schema(schema: Any, **options: Any) -> None:
        digest = hashlib.blake2b(ascii((schema, options)).encode(), digest_size=_DIGEST).digest()
        start = int.from_bytes(digest) % _SLOTS * _DIGEST
        # No lock: a torn write is only a miss.
        if valid[start : start + _DIGEST] != digest:
            check(schema, **options)
            valid[start : start + _DIGEST] = digest

    Draft202012Validator.check_schema = staticmethod(check_schema)


def _encode_once() -> None:
    """A multimodal server encodes each prompt twice, and two routes that agree give it the same text."""
    encode = Tokenizer.encode_batch

    @functools.lru_cache(maxsize=128)
    def remembered(tokenizer: Any, text: str, _state: str, **options: Any) -> Any:
        return encode(tokenizer, [text], **options)[0]

    def encode_batch(self: Any, texts: Any, *others: Any, **options: Any) -> Any:
        if others or len(texts) != 1 or not isinstance(texts[0], str) or len(texts[0]) > _SHORT:
            return encode(self, texts, *others, **options)
        # What transformers sets anew for each call.
        state = f"{self.encode_special_tokens}{self.truncation}{self.padding}"
        return [remembered(self, texts[0], state, **options)]

    setattr(Tokenizer, "encode_batch", encode_batch)  # noqa: B010


def _inspect_parsers_once() -> None:
    """SGLang reads the signatures of its parser classes for each request."""
    signature = inspect.signature
    of_class = functools.cache(signature)
    vars(inspect)["signature"] = lambda of, **options: (
        of_class(of) if isinstance(of, type) and not options else signature(of, **options)
    )


def _keep_model_index(import_utils: Any) -> None:
    """transformers reads the source of all its models twice on each import. An environment's files never change."""
    scan, kept = import_utils.create_import_structure_from_path, Path(sys.prefix, "transformers-models.pickle")

    def scanned(path: str | Path) -> Any:
        if Path(path).as_posix().removesuffix("/__init__.py").rpartition("/transformers/")[2] != "models":
            return scan(path)
        with suppress(OSError, pickle.PickleError, EOFError):
            return pickle.loads(kept.read_bytes())
        index, partial = scan(path), kept.with_suffix(f".{os.getpid()}")
        with suppress(OSError):
            partial.write_bytes(pickle.dumps(index))
            partial.replace(kept)
        return index

    import_utils.create_import_structure_from_path = scanned


@functools.cache
def _remembered(function: Callable[..., Any]) -> Callable[..., Any]:
    once = functools.cache(function)

    def call(*arguments: Any, **options: Any) -> Any:
        # A model with several templates has a dict of them.
        one_text = list(map(type, arguments)) == [str] and not options
        return (once if one_text else function)(*arguments, **options)

    return call


def before_sglang() -> None:
    _share_schema_checks()
    after_import("transformers.utils.import_utils", _keep_model_index)


def after_sglang() -> None:
    for module in [module for name, module in sys.modules.items() if name.startswith("sglang.")]:
        for name in vars(module).keys() & _OF_ONE_TEXT:
            setattr(module, name, _remembered(vars(module)[name]))


def once_started() -> None:
    """A server's tokenizer is changed while it starts, and not after."""
    _encode_once()
    _inspect_parsers_once()
