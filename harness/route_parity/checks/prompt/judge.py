"""Two readings in, one verdict out, with the proof of any drift."""

import dataclasses
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from route_parity.checks.prompt import complaints, diff
from route_parity.checks.prompt.causes import TOO_LARGE, USAGE_MISCOUNTED
from route_parity.checks.prompt.prover import Prover, Rewrites
from route_parity.checks.prompt.refusal import RefusalProbe
from route_parity.core import forms
from route_parity.core.cell import UNEXPLAINED, Evidence, Lookalike, Proof, Verdict
from route_parity.core.keys import request_key, short_hash
from route_parity.core.reading import Outcome, Reading
from route_parity.models.template import Template

_COUNTS_ONLY = (
    "A route would not show its prompt. To get prompts, use SGLang 0.5.13 or later, let this tool start the "
    "server, or point the gateway at `route-parity serve`."
)


@dataclass(frozen=True)
class Side:
    reading: Reading
    local_ids: bool
    """The local tokenizer gives this route's ids, so a proof can be held to them."""
    is_template: bool
    read: Callable[[str], Reading]
    """Asks the route again. Only a refusal needs that."""


class Finding(Struct, frozen=True):
    verdict: Verdict
    causes: tuple[str, ...] = ()
    signature: str | None = None
    note: str = ""
    proofs: tuple[Proof, ...] = ()
    evidence: Evidence | None = None


def _miscount(reading: Reading) -> int:
    return 0 if reading.ids is None or reading.count is None else reading.count - len(reading.ids)


def _signature(*difference: object) -> str:
    return short_hash(json.dumps(difference), 16)


def _reworded(proof: Proof, reword: Callable[[str], str]) -> Proof:
    lookalikes = tuple(Lookalike(each.cause, tuple(map(reword, each.forms))) for each in proof.lookalikes)
    return replace(proof, forms=tuple(map(reword, proof.forms)), lookalikes=lookalikes)


def _placed(proof: Proof, on_reference: bool) -> Proof:
    """A cause that the reference has goes the other way, which is another form of it."""
    return _reworded(proof, lambda form: forms.ON_THE_REFERENCE + form) if on_reference else proof


def _with_opposite_cost(proof: Proof) -> Proof:
    return proof if proof.tokens is None else replace(proof, tokens=-proof.tokens)


def cache_note(reading: Reading) -> str:
    """What the evidence is, for a route that hides its prompt."""
    cache = reading.cache
    if cache is None:
        return ""
    if reading.ids is not None:
        shown = f"confirms all {len(reading.ids):,} tokens that it reports"
    elif cache.parts and cache.page == 1:
        shown = f"shows that the two part at token {cache.shared:,}"
    elif cache.parts:
        shown = f"shows that the two part between tokens {cache.shared:,} and {cache.shared + cache.page - 1:,}"
    elif cache.page == 1:
        shown = f"shows that the first {cache.shared:,} tokens are the same"
    else:
        shown = (
            f"shows that the first {cache.shared:,} tokens are the same. It holds pages of {cache.page}, "
            "so those in the last, partial page are not proven"
        )
    return f"A route hides its prompt. The server's prefix cache {shown}."


def agree(reference: Reading, other: Reading) -> Finding | None:
    """The verdict, where it needs no look at the prompts' text."""
    for outcome, verdict in (
        (Outcome.UNSUPPORTED, Verdict.UNSUPPORTED),
        (Outcome.FAILED, Verdict.UNMEASURED),
    ):
        for each in (reference, other):
            if each.outcome is outcome:
                return Finding(verdict, note=each.message)
    if reference.ids is not None and reference.ids == other.ids and reference.count == other.count == len(other.ids):
        return Finding(Verdict.MATCH)
    return None


class Judge:
    """For one request on one template."""

    def __init__(self, template: Template, request: str, earlier: Sequence[str] = ()) -> None:
        self._request, self._tokenizer = request, template.tokenizer
        self._prover = Prover(template, request, earlier)

    def compare(self, reference: Side, other: Side) -> Finding:
        readings = (reference.reading, other.reading)
        if finding := agree(*readings):
            return finding
        if any(each.outcome is Outcome.REFUSED for each in readings):
            return self._refusal(reference, other)
        miscounts = [_miscount(each) for each in readings]
        usage = tuple(
            _placed(Proof(USAGE_MISCOUNTED, ("$.usage.prompt_tokens",), tokens, (f"by {tokens:+}",)), on_reference)
            for tokens, on_reference in zip(miscounts, (True, False), strict=True)
            if tokens
        )
        if reference.reading.ids is None or other.reading.ids is None:
            return self._counts_only(*readings, usage)
        if reference.reading.ids != other.reading.ids:
            return self._prompts_differ(reference, other, usage)
        return _drift(usage, _signature(miscounts), Evidence(self._request, prompt=reference.reading.text))

    def _counts_only(self, reference: Reading, other: Reading, usage: tuple[Proof, ...]) -> Finding:
        assert reference.count is not None and other.count is not None
        parts = other.cache is not None and other.cache.parts
        note = "" if other.cache else _COUNTS_ONLY
        if reference.count == other.count and not usage and not parts:
            return Finding(Verdict.SAME_COUNT, note=note)
        # Counts say little, so accepting this one must not accept another request's.
        difference = [self._request, reference.count, other.count, _miscount(reference), _miscount(other)]
        if other.cache and reference.count == other.count:
            difference.append(other.cache.shared)
        return _drift((), _signature(*difference), Evidence(self._request, prompt=reference.text), note)

    def _prompts_differ(self, reference: Side, other: Side, usage: tuple[Proof, ...]) -> Finding:
        old, new = reference.reading, other.reading
        assert old.ids is not None and new.ids is not None
        edits = diff.edits(old.text, new.text) if old.text is not None and new.text is not None else ()
        difference: list[object] = [((old.text or "")[edit.start : edit.end], edit.text) for edit in edits]
        proofs, after, note = self._rewrites(reference, other)
        if not edits:
            runs = diff.changed_runs(old.ids, new.ids)
            difference = [(old.ids[start:end], new.ids[first:last]) for start, end, first, last in runs]
            start, end, first, last = runs[0]
            were, are = old.ids[start:end][:12], new.ids[first:last][:12]
            same_text = old.text is not None and old.text == new.text
            shown = "The text is the same" if same_text else "No tokenizer decodes these ids"
            note = f"{shown}, but from token {start} the ids {were} become {are}."
        if len(proofs) == 1:
            proofs = (replace(proofs[0], tokens=len(new.ids) - len(old.ids)),)
        signature = _signature(difference, _miscount(old), _miscount(new))
        # A miscount alone must not make prompts that differ for no known cause look explained.
        if proofs:
            proofs += usage
        return _drift(proofs, signature, Evidence(self._request, after, old.text, edits), note)

    def _account(self, side: Side) -> Rewrites | None:
        own = self._prover.attempt(frozenset()).text
        if side.is_template and own is not None and own == side.reading.text:
            return frozenset()
        return self._prover.account(side.reading, ids_too=side.local_ids)

    def _rewrites(self, reference: Side, other: Side) -> tuple[tuple[Proof, ...], tuple[str, ...], str]:
        """Account for each prompt from the template's own. What only one of them needs is the cause."""
        added = self._account(other)
        if added is None and other.local_ids and self._tokenizers_part(reference):
            return self._rewrites(*(dataclasses.replace(side, local_ids=False) for side in (reference, other)))
        removed = None if added is None else self._account(reference)
        if added is None or removed is None:
            return (), self._prover.earlier, ""
        countable = reference.local_ids and other.local_ids
        gained = list(self._prover.proofs(added, added - removed, countable=countable))
        lost = list(self._prover.proofs(removed, removed - added, countable=countable))
        lost = [_placed(_with_opposite_cost(proof), on_reference=True) for proof in lost]
        notes = [f"Only the reference route has: {', '.join(proof.cause for proof in lost)}."] if lost else []
        if gained + lost and not countable:
            notes.append("Proven on the text: the server's tokenizer is not at hand.")
        after = tuple(dict.fromkeys(each.arguments[0] for each in added | removed if each.rank < 0))
        if not (after or gained or lost):
            after = self._prover.earlier
        return (*gained, *lost), after, " ".join(notes)

    def _tokenizers_part(self, side: Side) -> bool:
        """The server's transformers is not ours, and may split some of this request's text another way."""
        reading = side.reading
        return side.is_template and reading.text is not None and self._tokenizer.encode(reading.text) != reading.ids

    def _refusal(self, reference: Side, other: Side) -> Finding:
        old, new = (
            side.reading.message if side.reading.outcome is Outcome.REFUSED else None for side in (reference, other)
        )
        evidence = Evidence(self._request, prompt=reference.reading.text or other.reading.text, refusals=(old, new))
        if old is not None and new is not None:
            return Finding(Verdict.REFUSED, evidence=evidence)
        by_reference = old is not None
        refusing, serving = (reference, other) if by_reference else (other, reference)
        behind = self._behind_refusal(refusing, serving, by_reference)
        probed = () if behind else RefusalProbe(self._request, refusing.reading.message, refusing.read).findings()
        again = self._asked_again(refusing)
        if again.outcome is not Outcome.REFUSED:
            passed = f"A route refused this request, and served it when it was sent again: {refusing.reading.message}"
            return Finding(Verdict.UNMEASURED, note=again.message or passed)
        message = complaints.without_what_differs(refusing.reading.message, again.message)
        crashed = complaints.is_crash(complaints.stable(message, self._request))

        def with_refusal(proof: Proof, general: str) -> Proof:
            def reword(form: str) -> str:
                # A crash says nothing of its cause, so accepting this one must not accept another request's.
                refused = forms.of_one_request(request_key(self._request)) if crashed else form
                return forms.with_refusal(refused, general, by_reference=by_reference)

            return _reworded(proof, reword)

        general = complaints.general(message, self._request)
        proofs = [with_refusal(each, general) for each in behind]
        for proof, own_message in probed:
            if proof.cause == TOO_LARGE:
                proofs.append(with_refusal(proof, complaints.without_numbers(general)))
            else:
                proofs.append(with_refusal(proof, own_message or general))
        refusals = (message, None) if by_reference else (None, message)
        difference = [None if each is None else complaints.stable(each, self._request) for each in refusals]
        if crashed and not proofs:
            difference.append(self._request)
        return _drift(tuple(proofs), _signature(*difference), replace(evidence, refusals=refusals))

    def _asked_again(self, refusing: Side) -> Reading:
        """The control: a refusal that has passed meanwhile would be blamed on whatever was taken out first."""
        again = refusing.read(self._request)
        if again.outcome is Outcome.SERVED and self._prover.earlier:
            for earlier in self._prover.earlier:
                refusing.read(earlier)
            again = refusing.read(self._request)
        return again

    def _behind_refusal(self, refusing: Side, serving: Side, by_reference: bool) -> tuple[Proof, ...]:
        """The rewrites that make the template raise on one route and not on the other."""
        raising = self._prover.account(refusing.reading, ids_too=False)
        rendering = None if raising is None else self._account(serving)
        if raising is None or rendering is None:
            return ()
        if raising - rendering:
            proofs = self._prover.proofs(raising, raising - rendering, countable=False)
            return tuple(_placed(each, on_reference=by_reference) for each in proofs)
        needed = self._prover.avoiding_refusal(rendering) - raising
        proofs = self._prover.proofs(rendering, needed, countable=False)
        return tuple(_placed(each, on_reference=not by_reference) for each in proofs)


def _doubts(proofs: tuple[Proof, ...]) -> Iterator[str]:
    for proof in proofs:
        if others := dict.fromkeys(each.cause for each in proof.lookalikes if each.cause != proof.cause):
            yield f"This request cannot tell {proof.cause} from {' or '.join(others)}."


def _drift(proofs: tuple[Proof, ...], signature: str, evidence: Evidence, note: str = "") -> Finding:
    causes = tuple(sorted({proof.cause for proof in proofs})) or (UNEXPLAINED,)
    return Finding(Verdict.DRIFT, causes, signature, " ".join([note, *_doubts(proofs)]).strip(), proofs, evidence)
