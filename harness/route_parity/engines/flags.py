"""SGLang's command line, as words."""

import re
from collections.abc import Iterable


def without_flags(unwanted: re.Pattern[str], words: Iterable[str]) -> list[str]:
    """`unwanted` matches whole names, such as `--port`. A flag takes its values with it."""
    kept, dropping = [], False
    for word in words:
        dropping = bool(unwanted.fullmatch(word.partition("=")[0])) if word.startswith("--") else dropping
        kept += [] if dropping else [word]
    return kept
