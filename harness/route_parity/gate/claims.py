"""What a drifting cell needs of the known-drift file, and which entries give it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from route_parity.checks.prompt.causes import NARROW
from route_parity.checks.prompt.complaints import is_crash
from route_parity.core import forms
from route_parity.core.cell import UNEXPLAINED, Cell
from route_parity.core.known import Entry, mark
from route_parity.core.reading import Outcome
from route_parity.gate.place import Place, holds_at


class Claim(NamedTuple):
    """One cause, in the forms that a cell shows."""

    cause: str
    signature: str | None
    forms: tuple[str, ...]


Choice = tuple[Claim, ...]
"""A cell's own claim, then its lookalikes. They give the same prompt, so it is enough that one is accepted."""


def choices_of(cell: Cell) -> list[Choice]:
    if UNEXPLAINED in cell.causes:
        refusals = [output.text for output in cell.outputs if output.outcome is Outcome.REFUSED]
        # Nothing says what was refused, so only this request can be accepted. A crash's signature holds it already.
        for_this_request = bool(refusals) and not is_crash(refusals[0])
        shown = (forms.of_one_request(cell.request_key),) if for_this_request else ()
        return [(Claim(UNEXPLAINED, cell.signature, shown),)]
    choices = [
        (Claim(proof.cause, None, proof.forms), *(Claim(each.cause, None, each.forms) for each in proof.lookalikes))
        for proof in cell.proofs
    ]
    proven = {proof.cause for proof in cell.proofs}
    return choices + [(Claim(cause, None, ()),) for cause in cell.causes if cause not in proven]


def marks_of(cell: Cell) -> set[str]:
    return {mark(cause, cell.signature if cause == UNEXPLAINED else None) for cause in cell.causes}


def _accepts(entry: Entry, form: str | None) -> bool:
    """`form` is None where a cell has none to show."""
    if entry.forms:
        return form is not None and forms.covers(entry.forms, form)
    if form is None:
        return True
    return not forms.is_of_one_request(form) and (entry.cause in NARROW or forms.is_only_form(form))


class Entries:
    """A known-drift file's entries. It remembers which of them were needed."""

    def __init__(self, entries: Sequence[Entry], today: date) -> None:
        self.all, self.today = tuple(entries), today
        self.used: set[Entry] = set()
        self._by_key: dict[tuple[str, str | None], list[Entry]] = defaultdict(list)
        for entry in entries:
            self._by_key[entry.cause, entry.signature].append(entry)
        self._answers: dict[tuple[Choice, Place], tuple[Entry, ...] | None] = {}

    def about(self, claim: Claim, place: Place) -> Iterator[Entry]:
        """The entries for this cause and place, whatever their forms."""
        return (entry for entry in self._by_key.get((claim.cause, claim.signature), ()) if holds_at(entry, place))

    def without_forms(self, claim: Claim, place: Place) -> list[Entry]:
        """The entries that would accept the claim if they listed its forms."""
        return [entry for entry in self.about(claim, place) if not entry.forms and not entry.expired(self.today)]

    def accepting_form(self, claim: Claim, form: str | None, place: Place) -> Entry | None:
        matching = [entry for entry in self.about(claim, place) if _accepts(entry, form)]
        self.used.update(matching)
        return next((entry for entry in matching if not entry.expired(self.today)), None)

    def _accepting_claim(self, claim: Claim, place: Place) -> tuple[Entry, ...] | None:
        entries = [self.accepting_form(claim, form, place) for form in claim.forms or [None]]
        return None if None in entries else tuple(filter(None, entries))

    def accepting(self, choice: Choice, place: Place) -> tuple[Entry, ...] | None:
        """The entries that together accept every form of one of the claims."""
        if (choice, place) not in self._answers:
            # An entry that lacks forms is about drift that is still there, so it is not stale.
            self.used.update(self.without_forms(choice[0], place))
            accepted = (self._accepting_claim(claim, place) for claim in choice)
            self._answers[choice, place] = next(filter(None, accepted), None)
        return self._answers[choice, place]
