"""An open route, with what it takes to turn its ids into text."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from typing import Self

from msgspec.structs import replace

from route_parity.checks.prompt.judge import Side
from route_parity.core import reading
from route_parity.core.case import Case
from route_parity.core.errors import EngineError
from route_parity.core.reading import Outcome, Reading
from route_parity.engines.base.route import PLAIN_TEXT, Route
from route_parity.engines.base.server import Server
from route_parity.models.template import Template
from route_parity.runner.cache_readout import CacheReadout, cache_readout

Decoder = Callable[[tuple[int, ...]], str]


@dataclass(frozen=True)
class Unopened:
    """In place of a route that could not be opened."""

    reading: Reading
    """What each of its cases gets."""

    def read(self, cases: Sequence[Case]) -> list[Reading]:
        return [self.reading] * len(cases)


class Channel:
    def __init__(self, route: Route, plain: Reading, others: Sequence[Server], lanes: int) -> None:
        """`plain` is the route's reading of the plain request. `others` may know a gateway's vocabulary."""
        self.route, self._lanes = route, lanes
        site = route.site
        here: Decoder = site.template.tokenizer.decode
        self._decode: Decoder | None = here
        own_tokenizer = True
        if site.server.live:
            servers = dict.fromkeys([site.server, *others])
            decoders = [*(server.decode for server in servers), here]
            self._decode = next((each for each in decoders if _decodes(each, plain)), None)
            own_tokenizer = not site.family.stand_in or any(server.info.weightless for server in servers)
        self.by_stand_in = site.family.stand_in and self._decode is here
        self.plain = self.with_text(plain)
        same_ids = self.plain.text is not None and site.template.tokenizer.encode(self.plain.text) == plain.ids
        self.local_ids = same_ids and (own_tokenizer or self.by_stand_in)
        """The local tokenizer gives this route's ids."""
        self.cache_readout: CacheReadout | None = None

    @property
    def template(self) -> Template:
        return self.route.site.template

    @property
    def server(self) -> Server:
        return self.route.site.server

    def with_template(self, template: Template) -> Self:
        other = copy.copy(self)
        other.route = self.route.with_template(template)
        return other

    def with_cache_readout(self, reference: "Channel") -> Self:
        """If it hides its prompts, and its server's prefix cache can hold them against the reference's."""
        if self.plain.ids is not None or reference.plain.ids is None or self.server is not reference.server:
            return self
        other = copy.copy(self)
        other.cache_readout = cache_readout(reference.route, reference.plain.ids, self.route)
        if other.cache_readout:
            # The ids that it confirms are the same server's.
            other._decode, other.local_ids = reference._decode, reference.local_ids
        return other

    def read(self, cases: Sequence[Case]) -> list[Reading]:
        if self._lanes == 1 or len(cases) < 2:
            return self._read_in_order(cases)
        size = ceil(len(cases) / self._lanes)
        with ThreadPoolExecutor(self._lanes) as pool:
            lanes = pool.map(self._read_in_order, (cases[start : start + size] for start in range(0, len(cases), size)))
            return [each for lane in lanes for each in lane]

    def requests_of(self, case: Case) -> tuple[str, ...]:
        """The worker keeps nothing from one request to the next, so it is not sent the earlier ones."""
        return (case.request,) if self.route.is_template else (*case.after, case.request)

    def _read_in_order(self, cases: Sequence[Case]) -> list[Reading]:
        sequences = [self.requests_of(case) for case in cases]
        readings = iter(self.route.read_all([request for sequence in sequences for request in sequence]))
        results = []
        for sequence in sequences:
            *earlier, last = (next(readings) for _ in sequence)
            # If an earlier request never arrived, the last one shows nothing about the sequence.
            results.append(next((each for each in earlier if each.outcome is Outcome.FAILED), last))
        return results

    def with_text(self, read: Reading) -> Reading:
        if read.ids is None or read.text is not None or self._decode is None or read.outcome is not Outcome.SERVED:
            return read
        try:
            return replace(read, text=self._decode(read.ids))
        except EngineError as error:
            return reading.failed(str(error))

    def side(self, read: Reading) -> Side:
        return Side(read, self.local_ids, self.route.is_template, self.route.read)


def _decodes(decoder: Decoder, plain: Reading) -> bool:
    with suppress(EngineError):
        return plain.ids is not None and PLAIN_TEXT.partition("\n")[0] in decoder(plain.ids)
    return False
