"""Finding the rewrites that turn a request's own rendering into the prompt that a route gave.

Likeness only steers the search. A set of rewrites is returned only if it gives that prompt exactly.
"""

import heapq
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz.distance import Levenshtein

from route_parity.checks.prompt.causes import REWRITES, Rewrite, Touch, history
from route_parity.checks.prompt.diff import common_ends
from route_parity.checks.prompt.lookalikes import rivals_of
from route_parity.checks.prompt.search_seeds import SEARCH_SEEDS
from route_parity.core.cell import Lookalike, Proof
from route_parity.core.reading import Outcome, Reading
from route_parity.models.template import Template, TemplateRefusal, Tokenizer

Rewrites = frozenset[Rewrite]

_MOST_STEPS = 12
# Each step renders some thirty prompts, so long prompts get fewer steps.
_STEP_CHARACTERS = 600_000
_FARTHEST = 20_000
_MOST_PATHS = 5
_LINE_START = re.compile(r"(?<=\n)(?=\S)")


@dataclass(frozen=True)
class Attempt:
    changed: dict[Rewrite, list[Touch]]
    """The rewrites that had any effect, with what they changed."""
    text: str | None
    refusal: str = ""
    encoded_apart: str = ""

    @property
    def rewrites(self) -> Rewrites:
        return frozenset(self.changed)

    @property
    def result(self) -> tuple[str | None, str, str]:
        return self.text, self.refusal, self.encoded_apart

    def forms_of(self, rewrite: Rewrite) -> tuple[str, ...]:
        return tuple(sorted({touch.form for touch in self.changed[rewrite]}))


def _added_tokens(tokenizer: Tokenizer, old: str, new: str) -> int:
    """Tokenize only the words that differ: line by line, where no line came or went."""
    before, after = (_LINE_START.split(text) for text in (old, new))
    pairs = zip(before, after, strict=True) if len(before) == len(after) else [(old, new)]
    return sum(_added_in_words(tokenizer, *pair) for pair in pairs if pair[0] != pair[1])


def _added_in_words(tokenizer: Tokenizer, old: str, new: str) -> int:
    """Tokenizers start afresh at a space after a word."""
    head, tail = common_ends(old, new)
    start, end = old.rfind(" ", 0, max(head - 1, 0)), old.find(" ", len(old) - tail + 1)
    while start > 0 and old[start - 1].isspace():
        start -= 1
    start = max(start, 0)
    tail = len(old) - end if end > 0 else 0
    before, after = (text[start : len(text) - tail] for text in (old, new))
    return len(tokenizer.encode(after)) - len(tokenizer.encode(before))


class Prover:
    """For one request. It remembers its renderings, since releases often agree."""

    def __init__(self, template: Template, request: str, earlier: Sequence[str] = ()) -> None:
        self._template, self._request = template, request
        self.earlier = tuple(dict.fromkeys(earlier))
        self._borrowings = [rewrite for each in self.earlier for rewrite in history.rewrites(each)]
        self._attempts: dict[Rewrites, Attempt] = {}
        self._accounts: dict[tuple[Reading, bool], Rewrites | None] = {}

    def attempt(self, rewrites: Rewrites) -> Attempt:
        if rewrites not in self._attempts:
            self._attempts[rewrites] = self._apply(rewrites)
        return self._attempts[rewrites]

    def _apply(self, rewrites: Rewrites) -> Attempt:
        try:
            template_input = self._template.input_for(self._request)
            ordered = sorted(rewrites, key=lambda rewrite: rewrite.rank)
            changed = {rewrite: paths for rewrite in ordered if (paths := rewrite.apply(template_input))}
        except (TemplateRefusal, ValueError, TypeError, AttributeError, OverflowError, RecursionError):
            # A malformed request need not have the shape that a rewrite works on.
            return Attempt({}, None)
        effective = frozenset(changed)
        if effective not in self._attempts:
            try:
                text = self._template.render(template_input) if changed else self._template.prompt(self._request)
                encoded_apart = template_input.prefill if template_input.prefill_encoded_apart else ""
                self._attempts[effective] = Attempt(changed, text, encoded_apart=encoded_apart)
            except TemplateRefusal as refusal:
                self._attempts[effective] = Attempt(changed, None, str(refusal))
        return self._attempts[effective]

    def account(self, reading: Reading, *, ids_too: bool) -> Rewrites | None:
        """A set of rewrites that gives this reading, and from which none can be taken.

        Without `ids_too`, the text must be equal; with it, the tokens as well.
        """
        key = (Reading(reading.outcome, reading.ids, reading.text, message=reading.message), ids_too)
        if key not in self._accounts:
            found = next((each for each in self._candidates(reading) if self._gives(each, reading, ids_too)), None)
            self._accounts[key] = None if found is None else self._pruned(found, reading, ids_too)
        return self._accounts[key]

    def avoiding_refusal(self, rewrites: Rewrites) -> Rewrites:
        """The fewest of these rewrites with which the template renders at all."""
        for rewrite in reversed(self.attempt(rewrites).changed):
            if self.attempt(rewrites - {rewrite}).text is not None:
                rewrites -= {rewrite}
        return rewrites

    def _pruned(self, attempt: Attempt, reading: Reading, ids_too: bool) -> Rewrites:
        for rewrite in reversed(attempt.changed):
            without = self.attempt(attempt.rewrites - {rewrite})
            if self._gives(without, reading, ids_too):
                return self._pruned(without, reading, ids_too)
        return attempt.rewrites

    def _starts(self) -> list[Rewrites]:
        borrowed = [frozenset([rewrite]) for rewrite in self._borrowings]
        return [seed | extra for extra in [frozenset(), *borrowed] for seed in SEARCH_SEEDS]

    def likely_prompts(self) -> list[str]:
        """The search's first guesses, for a route that can only say whether a guess is right."""
        return list(dict.fromkeys(filter(None, (self.attempt(each).text for each in self._starts()))))

    def _candidates(self, reading: Reading) -> Iterator[Attempt]:
        starts = self._starts()
        yield from map(self.attempt, starts)
        if reading.text is not None:
            yield from self._search(reading.text, starts)

    def _search(self, target: str, starts: list[Rewrites]) -> Iterator[Attempt]:
        """Best first: add or take away one rewrite at a time, from whatever has come closest."""
        frontier: list[tuple[int, int, int, Attempt]] = []
        seen: set[Rewrites] = set()
        farthest = _FARTHEST

        def visit(attempt: Attempt) -> None:
            nonlocal farthest
            seen.add(attempt.rewrites)
            distance = 2 * _FARTHEST
            if attempt.text is not None:
                distance = Levenshtein.distance(attempt.text, target, score_cutoff=farthest, score_hint=64)
                farthest = min(farthest, 2 * distance + 200)
            heapq.heappush(frontier, (distance, len(attempt.changed), len(seen), attempt))

        for start in map(self.attempt, starts):
            if start.rewrites not in seen:
                visit(start)
        for _ in range(max(1, min(_MOST_STEPS, _STEP_CHARACTERS // (len(target) + 1)))):
            if not frontier:
                return
            closest = heapq.heappop(frontier)[-1]
            for rewrite in [*self._borrowings, *REWRITES]:
                others = frozenset(each for each in closest.changed if each.cause != rewrite.cause)
                attempt = self.attempt(others if rewrite in closest.changed else others | {rewrite})
                if attempt.rewrites in seen:
                    continue
                yield attempt
                # An added rewrite that changes nothing in the prompt leads nowhere new.
                if attempt.text != closest.text or attempt.refusal != closest.refusal:
                    visit(attempt)

    @cached_property
    def _lossy(self) -> bool:
        """Whether decoding changes this request's text, as a normalizing tokenizer does."""
        tokenizer = self._template.tokenizer
        text = self.attempt(frozenset()).text or self._request
        if text.isascii() and text.replace("\n", "").isprintable() and tokenizer.keeps_plain_text:
            return False
        return tokenizer.decode(tokenizer.encode(text)) != text

    def _ids(self, attempt: Attempt) -> tuple[int, ...]:
        assert attempt.text is not None
        encode, apart = self._template.tokenizer.encode, attempt.encoded_apart
        if apart and attempt.text.endswith(apart):
            return encode(attempt.text.removesuffix(apart)) + encode(apart)
        return encode(attempt.text)

    def _gives(self, attempt: Attempt, reading: Reading, ids_too: bool) -> bool:
        if reading.outcome is Outcome.REFUSED:
            raised, answered = " ".join(attempt.refusal.split()), " ".join(reading.message.split())
            return bool(attempt.refusal) and raised[:300] in answered
        if attempt.text is None or reading.text is None:
            return False
        same_text = attempt.text == reading.text
        if not ids_too:
            return same_text
        may_decode_alike = same_text or self._lossy
        return may_decode_alike and self._ids(attempt) == reading.ids

    def proofs(self, rewrites: Rewrites, wanted: Rewrites, *, countable: bool) -> Iterator[Proof]:
        """What each wanted rewrite contributes to the whole set."""
        whole = self.attempt(rewrites)
        for rewrite, touches in whole.changed.items():
            if rewrite not in wanted:
                continue
            without, tokens = self.attempt(rewrites - {rewrite}), None
            if countable and whole.text is not None and without.text is not None:
                if whole.encoded_apart:
                    tokens = len(self._ids(whole)) - len(self._ids(without))
                else:
                    tokens = _added_tokens(self._template.tokenizer, without.text, whole.text)
            paths = tuple(dict.fromkeys(touch.path for touch in touches))[:_MOST_PATHS]
            yield Proof(rewrite.cause, paths, tokens, whole.forms_of(rewrite), self._lookalikes(whole, rewrite))

    def _lookalikes(self, whole: Attempt, rewrite: Rewrite) -> tuple[Lookalike, ...]:
        """What gives the same result when it takes this rewrite's place."""
        found = [Lookalike(rewrite.cause, whole.forms_of(rewrite))]
        for rival in [*self._borrowings, *rivals_of(rewrite.cause)]:
            instead = self.attempt(whole.rewrites - {rewrite} | {rival})
            if rival in instead.changed and instead.result == whole.result:
                found.append(Lookalike(rival.cause, instead.forms_of(rival)))
        return tuple(dict.fromkeys(found))[1:]
