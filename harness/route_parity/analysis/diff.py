"""Where two prompts differ."""

import re
from collections.abc import Hashable, Sequence
from itertools import accumulate

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from route_parity.core.cell import Edit

_PIECE = re.compile(r"<[|｜/]?[\w▁]{1,40}[|｜]?>|\w+|.", re.DOTALL)  # noqa: RUF001
_WORD = re.compile(r"[\w<|｜/▁>]{0,44}")  # noqa: RUF001
# Edits this close read better as one.
_GAP = 4
# Aligning takes time in proportion to length x edits. Past this, the differing stretch is one edit.
_MOST_WORK = 2**34


def changed_runs(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int, int, int]]:
    """(start, end) in `old` and (start, end) in `new` of each stretch that differs."""
    most = _MOST_WORK // max(len(old), len(new), 1)
    distance = Levenshtein.distance(old, new, score_cutoff=most, score_hint=32)
    if distance > most:
        return [(0, len(old), 0, len(new))]
    runs: list[tuple[int, int, int, int]] = []
    for step in Levenshtein.opcodes(old, new, score_hint=distance):
        if step.tag == "equal":
            continue
        if runs and step.src_start - runs[-1][1] <= _GAP:
            runs[-1] = (runs[-1][0], step.src_end, runs[-1][2], step.dest_end)
        else:
            runs.append((step.src_start, step.src_end, step.dest_start, step.dest_end))
    return runs


def common_ends(old: str, new: str) -> tuple[int, int]:
    """The lengths of the prefix and the suffix that both share, not overlapping."""
    head = Prefix.similarity(old, new)
    return head, min(Postfix.similarity(old, new), min(len(old), len(new)) - head)


def _reach(text: str) -> int:
    word = _WORD.match(text)
    return word.end() if word else 0


def edits(old: str, new: str) -> tuple[Edit, ...]:
    """Edits of whole words and markers that turn `old` into `new`."""
    if old == new:
        return ()
    head, tail = common_ends(old, new)
    head -= _reach(old[max(0, head - 50) : head][::-1])
    tail -= _reach(old[len(old) - tail : len(old) - tail + 50])
    before, after = (_PIECE.findall(text[head : len(text) - tail]) for text in (old, new))
    offsets = list(accumulate(map(len, before), initial=head))
    # Numbered, because rapidfuzz compares strings by a hash that changes from run to run.
    numbers: dict[str, int] = {}
    runs = changed_runs(
        *([numbers.setdefault(piece, len(numbers)) for piece in side] for side in (before, after))
    )
    return tuple(
        Edit(offsets[start], offsets[end], "".join(after[first:last])) for start, end, first, last in runs
    )
