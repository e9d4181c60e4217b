"""The worker: one line in, one line out, each a JSON string of packed data.

An answer is `done` with a result, or `refused` or `failed` with a message.
"""

import json
import os
import sys
from typing import Any

from . import standin
from .packing import pack, unpack
from .tokenizer import LoadedTokenizer, Refusal

_tokenizers: dict[int, LoadedTokenizer] = {}


def load(handle: int, folder: str, trust_remote_code: bool) -> None:
    _tokenizers[handle] = LoadedTokenizer(folder, trust_remote_code)


def use(handle: int, method: str, arguments: tuple[Any, ...]) -> Any:
    return getattr(_tokenizers[handle], method)(*arguments)


_FUNCTIONS: dict[str, Any] = {
    each.__name__: each for each in (load, use, standin.write_tokenizer, standin.save_as_loaded)
}


def answer(function: str, arguments: dict[str, Any], released: list[int]) -> str:
    for handle in released:
        del _tokenizers[handle]
    try:
        return pack(("done", _FUNCTIONS[function](**arguments)))
    except Refusal as refusal:
        return pack(("refused", str(refusal)))
    except Exception as error:  # One bad question must not end the process for its other users.
        return pack(("failed", f"{type(error).__name__}: {error}"))


def main() -> None:
    # Whatever a library or a model's own code prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    for line in sys.stdin.buffer:
        answers.write(json.dumps(answer(*unpack(json.loads(line)))) + "\n")


if __name__ == "__main__":
    main()
