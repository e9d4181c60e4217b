"""A slot with its routes open: cases in, readings out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from route_parity.checks.prompt.judge import agree
from route_parity.core import wire
from route_parity.core.case import Case
from route_parity.core.reading import Outcome, Reading
from route_parity.engines.base.server import Server
from route_parity.models.template import Template
from route_parity.runner.channel import Channel, Unopened
from route_parity.runner.matrix import MatrixSlot


class Read(NamedTuple):
    channel: Channel | Unopened
    reading: Reading


class Pair(NamedTuple):
    """One case, as the reference and one other route have read it."""

    reference: Read
    other: Read
    template: Template | None
    """On the day that the prompts show. None where a route could not be opened."""


@dataclass(frozen=True)
class OpenRoutes:
    slot: MatrixSlot
    channels: Sequence[Channel | Unopened]
    """One for each of the slot's targets."""
    template_kwargs: dict[str, Any]
    stand_in: bool = False
    """Its counts come from the stand-in tokenizer."""

    @property
    def servers(self) -> list[Server]:
        return list(dict.fromkeys(each.server for each in self.channels if isinstance(each, Channel)))

    def as_sent(self, case: Case) -> Case:
        """The family's template kwargs travel in the request, as a client's would."""
        if not self.template_kwargs:
            return case
        return Case(case.id, self._with_kwargs(case.request), tuple(map(self._with_kwargs, case.after)))

    def _with_kwargs(self, request: str) -> str:
        body = wire.loads(request)
        own = body.get("chat_template_kwargs") or {}
        if not isinstance(own, dict):
            return request
        return wire.dumps(body | {"chat_template_kwargs": self.template_kwargs | own})

    def read(self, cases: Sequence[Case]) -> list[tuple[Reading, ...]]:
        """For each case, each route's reading."""
        sent = [self.as_sent(case) for case in cases]
        return list(zip(*(channel.read(sent) for channel in self.channels), strict=True))

    def read_pairs(self, cases: Sequence[Case]) -> list[list[Pair]]:
        """For each case, a pair for each route after the reference."""
        pairs = []
        for case, readings in zip(cases, self.read(cases), strict=True):
            reference, *others = map(Read, self.channels, readings)
            pairs.append([self._finished(case, reference, other) for other in others])
        return pairs

    def _finished(self, case: Case, reference: Read, other: Read) -> Pair:
        """With all that only a server can add, so that judging needs no more of one."""
        (first, old), (second, new) = reference, other
        if isinstance(first, Unopened) or isinstance(second, Unopened):
            return Pair(reference, other, None)
        template = first.template if first.route.is_template else second.template
        if second.cache_readout and old.ids and new.outcome is Outcome.SERVED and new.ids is None:
            new = second.cache_readout.complete(self.as_sent(case), old.ids, new)
        if agree(old, new):
            return Pair(Read(first, _with_outline_text(first, old)), Read(second, new), template)
        if second.server.clock is None:
            new = second.with_text(new)
            dated = template.on_the_day_of(new.text or "")
            if dated != template and first.route.is_template:
                first = first.with_template(dated)
                (old,) = first.read([self.as_sent(case)])
            template = dated
        if first.server.live:
            old = first.with_text(old)
        if second.server.live:
            new = second.with_text(new)
        return Pair(Read(first, old), Read(second, new), template)


def _with_outline_text(channel: Channel, reading: Reading) -> Reading:
    """Prompts that agree need their text only for the baseline, so the verdict does not hang on getting it."""
    if channel.local_ids:
        return reading
    decoded = channel.with_text(reading)
    return reading if decoded.outcome is Outcome.FAILED else decoded
