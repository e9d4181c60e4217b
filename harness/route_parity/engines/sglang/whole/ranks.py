"""How a server's flags spread it over processes, each of which takes a GPU."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Ranks:
    count: int
    data_parallel: int
    """How many of them take requests of their own."""


def _size(short: str, long: str, flags: Sequence[str], default: int = 1) -> int:
    """The last one wins. SGLang takes `--tp` for `--tp-size`, as it takes any flag that is cut short."""
    name = re.compile(f"--({short}|{long}-parallel)(-size)?")
    words = [part for word in flags for part in word.split("=", 1)]
    sizes = [int(value) for flag, value in pairwise(words) if name.fullmatch(flag) and value.isdecimal()]
    return max(1, sizes[-1]) if sizes else default


def ranks_of(flags: Sequence[str], tp: int | None) -> Ranks:
    """`tp` is the run's own setting, which the flags win over."""
    replica = _size("tp", "tensor", flags, tp or 1) * _size("pp", "pipeline", flags)
    dp = _size("dp", "data", flags)
    # Data-parallel attention divides the ranks that there are, and adds none.
    count = replica if "--enable-dp-attention" in flags else replica * dp
    return Ranks(count, dp * _size("attn-dp", "attention-data", flags))
