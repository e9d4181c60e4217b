"""The one place that has transformers load a tokenizer."""

import os
import threading
from typing import Any

# Before anything loads `tokenizers`. On a busy machine its thread pool makes each short encoding wait its turn.
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")

# transformers imports its parts lazily, which is not safe from two threads at once.
_loading = threading.Lock()


def load_tokenizer(folder: str, *, trust_remote_code: bool = False) -> Any:
    with _loading:
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(folder, trust_remote_code=trust_remote_code)
