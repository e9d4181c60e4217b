"""The builds at which a request's prompt changes."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import replace

from route_parity.checks.prompt.judge import Judge
from route_parity.core import reading
from route_parity.core.case import Case
from route_parity.core.cell import Cell, Verdict
from route_parity.core.errors import ParityError
from route_parity.core.reading import Outcome, Reading
from route_parity.runner.channel import Channel
from route_parity.runner.history import Step
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.opening import open_routes
from route_parity.runner.session import Session

_AT_ONCE = 2


@dataclass(frozen=True)
class _Probe:
    routes: OpenRoutes
    channel: Channel
    reading: Reading

    @property
    def prompt(self) -> object:
        """Two builds may word one refusal differently."""
        return self.reading.ids, self.reading.count


@dataclass(frozen=True)
class Change:
    step: Step
    cell: Cell
    """It compares the step with the last one before it that could be tried."""
    suspects: list[Step]
    """Those in between, which could not be tried."""


@dataclass(frozen=True)
class Bisection:
    changes: list[Change]
    tried: list[Step]
    not_tried: list[Step]
    unusable: dict[Step, str]
    failed: bool
    """Some build could not be measured, as opposed to not supporting the family."""


def _probe(session: Session, family: str, case: Case, step: Step, stack: ExitStack) -> _Probe | Reading:
    """The reading alone, if it shows nothing of the build."""
    try:
        slot = session.placement.slot(family, step.server())
    except ParityError as error:
        return reading.failed(str(error))
    routes = stack.enter_context(open_routes(session, slot))
    channel = routes.channels[-1]
    (read,) = channel.read([routes.as_sent(case)])
    if isinstance(channel, Channel) and read.outcome in (Outcome.SERVED, Outcome.REFUSED):
        return _Probe(routes, channel, channel.with_text(read))
    return read


def _differing(steps: Sequence[Step], probes: dict[Step, _Probe]) -> list[tuple[Step, Step]]:
    tried = [each for each in steps if each in probes]
    return [(old, new) for old, new in pairwise(tried) if probes[old].prompt != probes[new].prompt]


def _between(steps: Sequence[Step], old: Step, new: Step) -> list[Step]:
    return list(steps[steps.index(old) + 1 : steps.index(new)])


def _next_steps(usable: Sequence[Step], probes: dict[Step, _Probe]) -> list[Step]:
    """Both ends, and the middle of each stretch whose ends differ."""
    ends = [each for each in dict.fromkeys([*usable[:1], *usable[-1:]]) if each not in probes]
    stretches = [_between(usable, old, new) for old, new in _differing(usable, probes)]
    return ends + [stretch[len(stretch) // 2] for stretch in stretches if stretch]


def bisect(session: Session, family: str, case: Case, steps: Sequence[Step]) -> Bisection:
    probes: dict[Step, _Probe] = {}
    unusable: dict[Step, Reading] = {}
    with ExitStack() as stack, ThreadPoolExecutor(_AT_ONCE) as pool:
        wanted = [each for each in steps if each.at_hand] or _next_steps(steps, probes)
        while wanted:
            results = pool.map(lambda step: _probe(session, family, case, step, stack), wanted)
            for step, result in zip(wanted, results, strict=True):
                if isinstance(result, _Probe):
                    probes[step] = result
                else:
                    unusable[step] = result
            wanted = _next_steps([each for each in steps if each not in unusable], probes)
        if len(probes) < 2:
            reasons = "; ".join(f"{step.label}: {each.message}" for step, each in unusable.items())
            raise ParityError(f"fewer than two builds could serve this request. {reasons}".strip())
        changes = [
            Change(new, _compared(case, probes[old], probes[new]), _between(steps, old, new))
            for old, new in _differing(steps, probes)
        ]
    return Bisection(
        changes,
        [each for each in steps if each in probes],
        [each for each in steps if each not in probes and each not in unusable],
        {step: unusable[step].message for step in steps if step in unusable},
        any(each.outcome is Outcome.FAILED for each in unusable.values()),
    )


def _compared(case: Case, before: _Probe, after: _Probe) -> Cell:
    sent, slot = after.routes.as_sent(case), after.routes.slot
    judge = Judge(after.channel.template, sent.request, sent.after)
    finding = judge.compare(before.channel.side(before.reading), after.channel.side(after.reading))
    if finding.verdict is not Verdict.DRIFT:
        raise ParityError(f"{slot.release} did not answer the same way twice. {finding.note}")
    cell = slot.cell(case.id, -1, finding, (before.reading.count, after.reading.count), after.routes.stand_in)
    kind = slot.targets[-1].kind_name
    return replace(cell, routes=(f"{kind}@{before.routes.slot.release}", f"{kind}@{slot.release}"))
