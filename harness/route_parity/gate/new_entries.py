"""The known-drift entries, and the forms on old ones, that would accept a report's drift and no more."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from route_parity.core import forms
from route_parity.core.cell import Cell, Verdict
from route_parity.core.known import Entry
from route_parity.core.labels import release_order
from route_parity.gate.claims import Choice, Claim, Entries, choices_of
from route_parity.gate.place import Place, place_of


class _Subject(NamedTuple):
    """What one entry can be about."""

    cause: str
    signature: str | None
    routes: str


class _Block(NamedTuple):
    families: list[str]
    releases: set[str]


class DriftSeen:
    def __init__(self, entries: Entries) -> None:
        self._entries = entries
        self._choices: dict[tuple[Choice, Place], None] = {}
        self._places: dict[Place, bool] = {}
        """In the report's order, with whether the release serves the family."""

    def note(self, cell: Cell) -> None:
        place = place_of(cell)
        self._places[place] = self._places.get(place, False) or cell.verdict is not Verdict.UNSUPPORTED
        if cell.drifts:
            for choice in choices_of(cell):
                self._choices[choice, place] = None

    def _open_claims(self) -> Iterator[tuple[Claim, Place]]:
        """Where a cell cannot tell two causes apart, the one that other cells show for certain is enough."""
        needed: dict[tuple[str, str | None, Place], set[str]] = defaultdict(set)
        for choice, place in sorted(self._choices, key=lambda each: len(each[0]) > 1):
            with_forms = [each for each in choice if each.forms]
            taken = any(needed[each.cause, each.signature, place].issuperset(each.forms) for each in with_forms)
            if self._entries.accepting(choice, place) is None and not taken:
                claim = choice[0]
                needed[claim.cause, claim.signature, place].update(claim.forms)
                yield claim, place

    def tightened(self) -> dict[Entry, tuple[str, ...]]:
        """For each entry that fails for want of forms, all that were seen where it holds."""
        lacking = {each for claim, place in self._open_claims() for each in self._entries.without_forms(claim, place)}
        seen: dict[Entry, list[str]] = defaultdict(list)
        for choice, place in self._choices:
            for entry in lacking.intersection(self._entries.about(choice[0], place)):
                seen[entry] += choice[0].forms
        return {entry: forms.fewest(each) for entry, each in seen.items()}

    def added(self, new_entry: Callable[..., Entry]) -> list[Entry]:
        """`new_entry` fills in what they share, such as their reason."""
        new_forms: dict[tuple[_Subject, Place], list[str]] = defaultdict(list)
        for claim, place in self._open_claims():
            # A report that was stored without forms cannot add to an entry that has them.
            adds_nothing = not claim.forms and any(each.forms for each in self._entries.about(claim, place))
            if not adds_nothing and not self._entries.without_forms(claim, place):
                unaccepted = [each for each in claim.forms if not self._entries.accepting_form(claim, each, place)]
                new_forms[_Subject(claim.cause, claim.signature, place.routes), place] += unaccepted
        places_by_form: dict[tuple[_Subject, str], set[Place]] = defaultdict(set)
        for (subject, place), seen in new_forms.items():
            for form in forms.fewest(seen) or [""]:
                places_by_form[subject, form].add(place)
        # Forms that were seen in the same places share an entry.
        groups: dict[tuple[_Subject, frozenset[Place]], list[str]] = defaultdict(list)
        for (subject, form), places in places_by_form.items():
            groups[subject, frozenset(places)].append(form)
        entries = [
            new_entry(
                **subject._asdict(),
                families=tuple(block.families),
                releases=tuple(sorted(block.releases, key=release_order)),
                forms=tuple(sorted(filter(None, shared))),
            )
            for (subject, places), shared in groups.items()
            for block in self._blocks(subject.routes, places)
        ]
        return sorted(entries, key=lambda each: (each.cause, each.signature or "", each.routes, each.forms))

    def _blocks(self, routes: str, places: frozenset[Place]) -> list[_Block]:
        """Families that drift on the same releases go together. A release that cannot serve one does not part them."""
        releases: dict[str, set[str]] = defaultdict(set)
        for place in self._places:
            if place in places:
                releases[place.family].add(place.release)
        blocks: list[_Block] = []
        for family in sorted(releases, key=lambda each: -len(releases[each])):
            for block in blocks:
                others = (Place(routes, family, each) for each in block.releases - releases[family])
                if releases[family] <= block.releases and all(self._places.get(each) is False for each in others):
                    block.families.append(family)
                    break
            else:
                blocks.append(_Block([family], releases[family]))
        return blocks
