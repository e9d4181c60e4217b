"""Where two prompts differ."""

import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import accumulate

from rapidfuzz.distance import Indel, Levenshtein, Postfix, Prefix

from route_parity.core.cell import Edit

_PIECE = re.compile(r"<[|｜/]?[\w▁]{1,40}[|｜]?>|\w+|.", re.DOTALL)  # noqa: RUF001
_WORD = re.compile(r"[\w<|｜/▁>]{0,44}")  # noqa: RUF001
# Edits this few pieces apart read better as one.
_GAP = 4
# Indel alignment reads best, but keeps a table of old x new bits. Past this size, Levenshtein is used.
_LARGEST_TABLE = 2**26
# Levenshtein takes time in proportion to length x edits. Past this, the differing stretch is one edit.
_MOST_WORK = 2**34

Run = tuple[int, int, int, int]
"""The start and end of a stretch in the old sequence, and of what replaces it in the new."""


def changed_runs(old: Sequence[Hashable], new: Sequence[Hashable], gap: int = _GAP) -> list[Run]:
    # Numbered, because rapidfuzz would take two strings with one hash for the same.
    numbers = {piece: number for number, piece in enumerate(dict.fromkeys([*old, *new]))}
    before, after = (list(map(numbers.__getitem__, side)) for side in (old, new))
    if len(old) * len(new) <= _LARGEST_TABLE:
        steps = Indel.opcodes(before, after)
    else:
        most = _MOST_WORK // max(len(old), len(new))
        distance = Levenshtein.distance(before, after, score_cutoff=most, score_hint=32)
        if distance > most:
            return [(0, len(old), 0, len(new))]
        steps = Levenshtein.opcodes(before, after, score_hint=distance)
    runs: list[Run] = []
    for tag, start, end, first, last in steps.as_list():
        if tag == "equal":
            continue
        if runs and start - runs[-1][1] <= gap:
            start, _, first, _ = runs.pop()
        runs.append((start, end, first, last))
    return runs


def common_ends(old: str, new: str) -> tuple[int, int]:
    """The lengths of the prefix and the suffix that both share, not overlapping."""
    head = Prefix.similarity(old, new)
    return head, min(Postfix.similarity(old, new), min(len(old), len(new)) - head)


def _reach(text: str) -> int:
    word = _WORD.match(text)
    return word.end() if word else 0


def _word_edits(old: str, new: str, offset: int) -> Iterator[Edit]:
    head, tail = common_ends(old, new)
    head -= _reach(old[max(0, head - 50) : head][::-1])
    tail -= _reach(old[len(old) - tail : len(old) - tail + 50])
    before, after = (_PIECE.findall(text[head : len(text) - tail]) for text in (old, new))
    offsets = list(accumulate(map(len, before), initial=offset + head))
    for start, end, first, last in changed_runs(before, after):
        yield Edit(offsets[start], offsets[end], "".join(after[first:last]))


def edits(old: str, new: str) -> tuple[Edit, ...]:
    """Edits of whole words and markers that turn `old` into `new`: first by line, then within lines."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    offsets = list(accumulate(map(len, before), initial=0))
    found: list[Edit] = []
    for start, end, first, last in changed_runs(before, after, gap=0):
        if end - start == last - first:
            for line in range(start, end):
                found += _word_edits(before[line], after[first + line - start], offsets[line])
        else:
            found += _word_edits("".join(before[start:end]), "".join(after[first:last]), offsets[start])
    return tuple(found)
