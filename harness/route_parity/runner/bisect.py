"""The releases at which a request's prompt changes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import replace

from route_parity.checks.prompt.judge import Judge
from route_parity.core.case import Case
from route_parity.core.cell import Cell, Verdict
from route_parity.core.errors import ParityError
from route_parity.core.reading import Outcome, Reading
from route_parity.engines.sglang.releases import DEFAULT_RELEASES
from route_parity.runner.channel import Channel
from route_parity.runner.matrix import MatrixSlot
from route_parity.runner.open_routes import open_rig
from route_parity.runner.session import Session

_AT_ONCE = 2


@dataclass(frozen=True)
class Probe:
    channel: Channel
    case: Case
    reading: Reading

    @property
    def prompt(self) -> object:
        """Two releases may word one refusal differently."""
        return self.reading.ids, self.reading.count


@dataclass(frozen=True)
class Bisection:
    changes: list[Cell]
    """Each compares a release with the last one before it that could be tried."""
    tried: list[str]
    not_tried: list[str]
    unusable: dict[str, str]
    failed: bool
    """Some release could not be measured, as opposed to not supporting the family."""


def bisect(session: Session, family: str, case: Case, releases: Sequence[str]) -> Bisection:
    """Halve each stretch whose ends differ. The default releases come first: they are usually built."""
    probes: dict[str, Probe] = {}
    unusable: dict[str, Reading] = {}
    with ExitStack() as stack, ThreadPoolExecutor(_AT_ONCE) as pool:

        def probe(release: str) -> None:
            rig = stack.enter_context(open_rig(MatrixSlot(session, family, release)))
            channel, reading = rig.channels[-1], rig.read([case])[0][-1]
            if isinstance(channel, Channel) and reading.outcome in (Outcome.SERVED, Outcome.REFUSED):
                probes[release] = Probe(channel, rig.as_sent(case), channel.with_text(reading))
            else:
                unusable[release] = reading

        wanted = [each for each in releases if each in DEFAULT_RELEASES]
        while True:
            list(pool.map(probe, wanted))
            usable = [each for each in releases if each not in unusable]
            tried = [each for each in usable if each in probes]
            differing = [(old, new) for old, new in pairwise(tried) if probes[old].prompt != probes[new].prompt]
            between = (usable[usable.index(old) + 1 : usable.index(new)] for old, new in differing)
            ends = (each for each in dict.fromkeys(usable[:1] + usable[-1:]) if each not in probes)
            wanted = [*ends, *(stretch[len(stretch) // 2] for stretch in between if stretch)]
            if not wanted:
                break
        if len(tried) < 2:
            reasons = "; ".join(f"{release}: {each.message}" for release, each in unusable.items())
            raise ParityError(f"fewer than two releases could serve this request. {reasons}".strip())
        changes = [_change(session, family, old, new, probes) for old, new in differing]
    return Bisection(
        changes,
        tried,
        [each for each in usable if each not in probes],
        {release: unusable[release].message for release in releases if release in unusable},
        any(each.outcome is Outcome.FAILED for each in unusable.values()),
    )


def _change(session: Session, family: str, old: str, new: str, probes: dict[str, Probe]) -> Cell:
    before, after = probes[old], probes[new]
    judge = Judge(after.channel.route.site.template, after.case.request, after.case.after)
    finding = judge.compare(before.channel.side(before.reading), after.channel.side(after.reading))
    assert finding.verdict is Verdict.DRIFT
    counts = (before.reading.count, after.reading.count)
    cell = MatrixSlot(session, family, new).cell(after.case.id, -1, finding, counts, session.family(family).stand_in)
    kind = session.routes[-1].kind
    return replace(cell, routes=(f"{kind}@{old}", f"{kind}@{new}"))
