"""Which turns' replayed reasoning reaches the model, and what that policy is called."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from route_parity.core import wire
from route_parity.core.wire import Body

Markers = frozenset[str]

_TOOL = {
    "type": "function",
    "function": {
        "name": "sound_depth",
        "description": "Measure the depth of water.",
        "parameters": {
            "type": "object",
            "properties": {"buoy": {"type": "integer", "description": "The nearest buoy."}},
            "required": ["buoy"],
        },
    },
}


@dataclass(frozen=True)
class Probe:
    """A conversation with a marker in each assistant turn's reasoning."""

    title: str
    shape: str
    """`U` is a user's message, `C` a tool call with its result, and `A` an answer."""

    @cached_property
    def markers(self) -> dict[int, str]:
        """By place in the shape."""
        return {place: f"mark{self.shape}x{place}x" for place, step in enumerate(self.shape) if step != "U"}

    @property
    def live(self) -> list[str]:
        """The markers of the tool cycle that is under way."""
        return [marker for place, marker in self.markers.items() if place > self.shape.rindex("U")]

    def request(self, lengthened: str | None = None) -> str:
        """The turn with the `lengthened` marker reasons for longer, which a count shows if it is kept."""
        messages = [message for place in range(len(self.shape)) for message in self._step(place, lengthened)]
        body: Body = {"messages": messages}
        if "C" in self.shape:
            body["tools"] = [_TOOL]
        return wire.dumps(body)

    def _step(self, place: int, lengthened: str | None) -> Iterator[Body]:
        if self.shape[place] == "U":
            yield {"role": "user", "content": f"How deep is it at buoy {place}?"}
            return
        marker = self.markers[place]
        reasoning = f"The chart says {marker}."
        if marker == lengthened:
            reasoning += " That needs a second look."
        turn = {"role": "assistant", "content": "Four metres.", "reasoning_content": reasoning}
        if self.shape[place] == "A":
            yield turn
            return
        # Mistral's templates take only ids of nine letters and digits.
        call_id = f"call{place:05}"
        function = {"name": "sound_depth", "arguments": wire.dumps({"buoy": place})}
        yield turn | {"content": "", "tool_calls": [{"id": call_id, "type": "function", "function": function}]}
        yield {"role": "tool", "tool_call_id": call_id, "content": "4.0 m"}

    def kept_in(self, prompt: str) -> Markers:
        return frozenset(marker for marker in self.markers.values() if marker in prompt)

    def picture(self, kept: Markers) -> str:
        """The shape, with `.` for each turn that lost its reasoning."""
        lost = {place for place, marker in self.markers.items() if marker not in kept}
        return "".join("." if place in lost else step.replace("U", "u") for place, step in enumerate(self.shape))


# No probe ends with an assistant message, which routes disagree about for other reasons.
PROBES = (Probe("in a cycle", "UCAUCC"), Probe("after one", "UCAU"), Probe("no tools", "UAU"))
FIXED_POLICIES: dict[str, Markers] = {
    "none": frozenset(),
    "tool-cycle": frozenset(marker for probe in PROBES for marker in probe.live),
    "all": frozenset(marker for probe in PROBES for marker in probe.markers.values()),
}


def knows_reasoning(template_source: str) -> bool:
    """Generous: a template that reads reasoning under another name still loses what is replayed."""
    return bool(re.search(r"""reasoning[_'"]|\.reasoning|think|thought""", template_source, re.IGNORECASE))


@dataclass(frozen=True)
class Row:
    """One route, for one family on one release."""

    family: str
    release: str
    route: str
    kept: Markers | None = None
    """None if it was not measured, and then `note` says why."""
    by_template: Markers | None = None
    """What the template itself keeps, with the run's template kwargs. None if it refuses a probe."""
    reasons: bool = True
    """Whether the template has any notion of reasoning."""
    unsupported: bool = False
    note: str = ""

    def __str__(self) -> str:
        return f"{self.family}/{self.release}: {self.route}"

    def wanted_by(self, policy: str) -> Markers | None:
        return self.by_template if policy == "template" else FIXED_POLICIES[policy]

    @property
    def policy(self) -> str:
        """A template's own policy may well be one of the fixed ones. Then both names hold."""
        if self.kept is None:
            return "unsupported" if self.unsupported else "unmeasured"
        names = [name for name in (*FIXED_POLICIES, "template") if self.wanted_by(name) == self.kept]
        return " = ".join(names) or "other"

    def exempt_from(self, policy: str | None) -> bool:
        """A model that does not reason has no reasoning to keep."""
        return self.unsupported or (not self.reasons and policy in ("tool-cycle", "all") and self.kept is not None)


def _pictures(kept: Markers) -> str:
    return " ".join(probe.picture(kept) for probe in PROBES)


def breaches(rows: Collection[Row], policy: str | None) -> Iterator[str]:
    if not policy:
        return
    for row in rows:
        wanted = row.wanted_by(policy)
        if not row.exempt_from(policy) and row.kept is not None and wanted is not None and row.kept != wanted:
            yield (
                f"{row} retains reasoning as `{row.policy}` ({_pictures(row.kept)}), "
                f"but `{policy}` ({_pictures(wanted)}) is required"
            )


def errors(rows: Collection[Row], policy: str | None) -> Iterator[str]:
    """What was not measured never passes, nor does a route that is exempt everywhere."""
    judged = [row for row in rows if not row.exempt_from(policy)]
    for row in judged:
        if row.kept is None:
            yield f"{row} has no measured retention: {row.note}"
        elif policy and row.wanted_by(policy) is None:
            yield f"{row} cannot be held to its template, which refuses a retention probe"
    for route in {row.route for row in rows} - {row.route for row in judged}:
        why = next(row.note or "the template has no reasoning" for row in rows if row.route == route)
        yield f"the retention of {route} was checked for no family: {why}"
