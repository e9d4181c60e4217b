"""How a route's output departs from the recorded one, in edits that are the same wherever they show."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from route_parity.checks.prompt.diff import Run, changed_runs
from route_parity.checks.prompt.outline import SCHEMA
from route_parity.core.cell import Departure, Output
from route_parity.core.keys import short_hash
from route_parity.core.reading import Outcome

_MOST_EDITS = 20
_CONTEXT = 40
_LONGEST = 600
_PIECE = re.compile(r"«[^«»]*»|<[|｜/]?[\w▁]{1,40}[|｜]?>|\w+|.", re.DOTALL)  # noqa: RUF001
# Changes with no more than this between them are one edit to one sentence.
_WITHIN_A_SENTENCE = re.compile(r"[\w ,'-]{0,24}")


def _departure(identity: object, before: str, old: str, new: str, after: str) -> Departure:
    key = short_hash(json.dumps(identity), 8)
    return Departure(key, (), before[-_CONTEXT:], old[:_LONGEST], new[:_LONGEST], after[:_CONTEXT])


def _replaced(old: str, new: str) -> Departure:
    return _departure([old, new], "", old, new, "")


def _runs(old: list[str], new: list[str]) -> list[Run]:
    runs: list[Run] = []
    for start, end, first, last in changed_runs(old, new, gap=0):
        if runs and _WITHIN_A_SENTENCE.fullmatch("".join(old[runs[-1][1] : start])):
            start, _, first, _ = runs.pop()
        runs.append((start, end, first, last))
    return runs


def _stretches(old: str, new: str) -> Iterator[tuple[str, str, str, str]]:
    """For each run of lines that differ: the two lines above, the old lines, the new ones, and the two below."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for start, end, first, last in changed_runs(before, after, gap=0):
        above, below = "".join(before[max(start - 2, 0) : start]), "".join(before[end : end + 2])
        yield above, "".join(before[start:end]), "".join(after[first:last]), below


def _identity(were: list[str], are: list[str]) -> object:
    """What is the same about an edit in every prompt that has it."""
    gone, come = Counter(were), Counter(are)
    if gone == come:
        return sorted(gone)
    # A schema that is no longer as it was sent is spelled out, and no two of those are alike.
    if gone[SCHEMA] != come[SCHEMA] and were and are:
        return [SCHEMA, gone[SCHEMA] > come[SCHEMA]]
    # Counts do not depend on where a diff happens to cut text that repeats.
    return [sorted((gone - come).items()), sorted((come - gone).items())]


def _edits(old: str, new: str) -> Iterator[Departure]:
    for above, old_lines, new_lines, below in _stretches(old, new):
        were, are = _PIECE.findall(old_lines), _PIECE.findall(new_lines)
        for start, end, first, last in _runs(were, are):
            before, after = "".join(were[max(start - _CONTEXT, 0) : start]), "".join(were[end : end + _CONTEXT])
            gone, come = were[start:end], are[first:last]
            yield _departure(_identity(gone, come), above + before, "".join(gone), "".join(come), after + below)


def _in_words(output: Output) -> str:
    return "a prompt" if output.outcome is Outcome.SERVED else f"{output.outcome}: {output.text}"


@lru_cache(maxsize=1024)
def _distinct_edits(old: str, new: str) -> tuple[Departure, ...]:
    return tuple({each.key: each for each in _edits(old, new)}.values())[:_MOST_EDITS]


def departures(old: Output, new: Output) -> tuple[Departure, ...]:
    """How `new` departs from `old`. The caller fills in each departure's routes."""
    if not old.differs_from(new):
        return ()
    if old.outcome is not Outcome.SERVED or new.outcome is not Outcome.SERVED:
        if _in_words(old) == _in_words(new):
            return (_replaced(_in_words(old), "the same, with other details"),)
        return (_replaced(_in_words(old), _in_words(new)),)
    if old.digest == new.digest or not (old.digest and new.digest):
        return (_replaced("a count of prompt tokens", "another count"),)
    if not (old.text and new.text):
        return (_replaced("a prompt", "another prompt; one of them has no outline to show"),)
    unseen = "the same outline, with other tokens or with a change inside the request's own text"
    return _distinct_edits(old.text, new.text) or (_replaced("a prompt", unseen),)
