"""One case on one family and release: two readings, compared."""

from enum import StrEnum

from msgspec import Struct

from route_parity.core.reading import Outcome

UNEXPLAINED = "unexplained"
CHANGED = "changed"
UNCOMPARED = "uncompared"


class Verdict(StrEnum):
    MATCH = "match"
    DRIFT = "drift"
    KNOWN = "known"
    REFUSED = "refused"
    UNSUPPORTED = "unsupported"
    SAME_COUNT = "same-count"
    UNMEASURED = "unmeasured"


class Edit(Struct, frozen=True, array_like=True):
    """The other route has `text` where the reference prompt has the code points `start` to `end`."""

    start: int
    end: int
    text: str


class Lookalike(Struct, frozen=True):
    """Another cause, or the same in other forms, that gives this request the very same prompt."""

    cause: str
    forms: tuple[str, ...]


class Proof(Struct, frozen=True, omit_defaults=True):
    """One cause's part in a difference."""

    cause: str
    paths: tuple[str, ...]
    """The JSON paths that it touches in the request, such as `$.tools[0].function.strict`."""
    tokens: int | None
    """The tokens that it adds, or None where they cannot be counted."""
    forms: tuple[str, ...] = ()
    """See `core.forms`. Empty in a report that was stored without them."""
    lookalikes: tuple[Lookalike, ...] = ()


class Evidence(Struct, frozen=True, omit_defaults=True):
    request: str
    """The body, as JSON text."""
    after: tuple[str, ...] = ()
    """The earlier requests that this drift needs."""
    prompt: str | None = None
    """The reference's prompt; the other route's if only that one has a prompt."""
    edits: tuple[Edit, ...] = ()
    """Applied to `prompt`, they give the other route's. Empty where the texts are equal or one is missing."""
    refusals: tuple[str | None, str | None] = (None, None)


class Answers(Struct, frozen=True):
    """Greedy output from both routes."""

    texts: tuple[str, str]
    repeatable: bool
    """Whether each route gave the same output twice. If not, a difference shows nothing."""
    part_at: int | None
    """The first character at which the outputs differ."""


class Output(Struct, frozen=True, array_like=True):
    """What one route gave, with none of the request's text."""

    outcome: Outcome
    digest: str
    """Of the prompt's ids, or of the refusal. Empty where the route showed neither."""
    tokens: int | None
    text: str
    """The prompt's outline, or why there is no prompt."""

    def differs_from(self, other: "Output") -> bool:
        """In anything that both show."""
        if self.outcome is not other.outcome:
            return True
        if self.digest and other.digest and self.digest != other.digest:
            return True
        return None not in (self.tokens, other.tokens) and self.tokens != other.tokens


class Departure(Struct, frozen=True):
    """One way in which a route's output is not the recorded one."""

    key: str
    """The same wherever the same edit shows."""
    routes: tuple[str, ...]
    before: str
    old: str
    new: str
    after: str
    """With `before`, the text around the edit."""


class BaselineChange(Struct, frozen=True):
    moved: tuple[str, ...]
    """What differs in the set-up since the record was made."""
    departures: tuple[Departure, ...]


class Cell(Struct, frozen=True, omit_defaults=True):
    id: str
    case: str
    family: str
    release: str
    routes: tuple[str, str]
    verdict: Verdict
    prompt_tokens: tuple[int | None, int | None]
    causes: tuple[str, ...]
    signature: str | None
    stand_in: bool = False
    """The counts come from the stand-in tokenizer, not the model's own."""
    note: str = ""
    """Why the cell was not compared, or what its prompts' text does not show."""
    proofs: tuple[Proof, ...] = ()
    evidence: Evidence | None = None
    """Present on `drift`, `known` and `refused` cells."""
    accepted: tuple[str, ...] = ()
    """The reasons that were given for accepting its drift, or that it is not compared."""
    known_causes: tuple[str, ...] = ()
    """On a `drift` cell, those of its causes that are accepted."""
    new_forms: tuple[str, ...] = ()
    """On a `drift` cell, what is new about causes that are accepted in other forms."""
    answers: Answers | None = None
    repro: str = ""
    """A shell command that reproduces the cell. Present where it is a finding."""
    own: bool = False
    """The request is the user's, not a built-in case."""
    request_key: str = ""
    """A hash of the request, and of any that are sent before it."""
    outputs: tuple[Output, ...] = ()
    """The reference's, then the other route's if that is not the same. Empty where nothing was read."""
    recorded_causes: tuple[str, ...] | None = None
    """What the baseline says that this cell has shown under this very set-up. None if it has no such record."""
    changed: BaselineChange | None = None
    """A route did not give what the baseline records. It fails the run, whatever the verdict."""
    uncompared: bool = False
    """No prompts were compared, and nobody has accepted that. It fails the run."""

    @property
    def drifts(self) -> bool:
        return self.verdict in (Verdict.DRIFT, Verdict.KNOWN)

    @property
    def standing(self) -> str:
        """The verdict, unless that would pass and the gate fails the cell all the same."""
        if self.changed and self.verdict is not Verdict.DRIFT:
            return CHANGED
        return UNCOMPARED if self.uncompared else self.verdict

    @property
    def output_pair(self) -> tuple[Output, Output]:
        return self.outputs[0], self.outputs[-1]

    @property
    def token_delta(self) -> int | None:
        reference, other = self.prompt_tokens
        return None if reference is None or other is None else other - reference


def apply_edits(prompt: str, edits: tuple[Edit, ...]) -> str:
    pieces, position = [], 0
    for edit in edits:
        pieces += [prompt[position : edit.start], edit.text]
        position = edit.end
    return "".join([*pieces, prompt[position:]])
