"""One case on one family and release: two readings, compared."""

from enum import StrEnum

from msgspec import Struct

UNEXPLAINED = "unexplained"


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


class Proof(Struct, frozen=True):
    """One cause's part in a difference."""

    cause: str
    paths: tuple[str, ...]
    """The JSON paths that it touches in the request, such as `$.tools[0].function.strict`."""
    tokens: int | None
    """The tokens that it adds, or None where they cannot be counted."""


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
    """On a `known` cell, the reasons that the known-drift file gives."""
    known_causes: tuple[str, ...] = ()
    """On a `drift` cell, those of its causes that are accepted."""
    answers: Answers | None = None
    repro: str = ""
    """A shell command that reproduces the cell. Present where it is a finding."""

    @property
    def drifts(self) -> bool:
        return self.verdict in (Verdict.DRIFT, Verdict.KNOWN)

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
