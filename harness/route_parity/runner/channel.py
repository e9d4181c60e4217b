"""An open route, with what it takes to turn its ids into text."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from math import ceil

from msgspec.structs import replace

from route_parity.checks.prompt.judge import Side
from route_parity.core import reading
from route_parity.core.case import Case
from route_parity.core.errors import EngineError
from route_parity.core.reading import Reading
from route_parity.engines.route import PLAIN_TEXT, Route
from route_parity.engines.server import Server
from route_parity.engines.sglang import readout
from route_parity.models.template import Tokenizer

Decoder = Callable[[tuple[int, ...]], str]


@lru_cache(maxsize=16)
def _decode_here(tokenizer: Tokenizer, ids: tuple[int, ...]) -> str:
    return tokenizer.decode(ids)


def _decode_on(server: Server, ids: tuple[int, ...]) -> str:
    wanted = {"model": server.model, "tokens": ids, "skip_special_tokens": False}
    reply = server.endpoint.post("/v1/detokenize", wanted)
    if not isinstance(text := readout.find([reply.json()], ("text",)), str):
        raise EngineError(f"{server.endpoint.name}/v1/detokenize gave {server.endpoint.complaint(reply)}")
    return text


class Channel:
    def __init__(self, route: Route, plain: Reading, others: Sequence[Server], lanes: int) -> None:
        """`plain` is the route's reading of the plain request. `others` may know a gateway's vocabulary."""
        self.route, self._lanes = route, lanes
        site = route.site
        tokenizer = site.template.tokenizer
        here: Decoder = partial(_decode_here, tokenizer)
        decoders = [here]
        own_tokenizer = not site.server.live or not site.family.stand_in
        if site.server.live:
            servers = dict.fromkeys([site.server, *others])
            decoders = [*(partial(_decode_on, server) for server in servers), here]
            own_tokenizer |= any(server.weightless for server in servers)
        self._decode = next((each for each in decoders if not site.server.live or _decodes(each, plain)), None)
        self.by_stand_in = site.family.stand_in and self._decode is here
        self.plain = self.with_text(plain)
        same_ids = self.plain.text is not None and tokenizer.encode(self.plain.text) == plain.ids
        self._local_ids = same_ids and (own_tokenizer or self.by_stand_in)

    def read(self, cases: Sequence[Case]) -> list[Reading]:
        if self._lanes == 1 or len(cases) < 2:
            return self._read_in_order(cases)
        size = ceil(len(cases) / self._lanes)
        with ThreadPoolExecutor(self._lanes) as pool:
            lanes = pool.map(self._read_in_order, (cases[start : start + size] for start in range(0, len(cases), size)))
            return [each for lane in lanes for each in lane]

    def _read_in_order(self, cases: Sequence[Case]) -> list[Reading]:
        # The worker keeps nothing from one request to the next.
        sequences = [(case.request,) if self.route.is_template else (*case.after, case.request) for case in cases]
        readings = iter(self.route.read_all([request for sequence in sequences for request in sequence]))
        results = []
        for sequence in sequences:
            *earlier, last = (next(readings) for _ in sequence)
            # If an earlier request never arrived, the last one shows nothing about the sequence.
            results.append(next((each for each in earlier if each.outcome is reading.Outcome.FAILED), last))
        return results

    def with_text(self, read: Reading) -> Reading:
        if read.ids is None or self._decode is None or read.outcome is not reading.Outcome.SERVED:
            return read
        try:
            return replace(read, text=self._decode(read.ids))
        except EngineError as error:
            return reading.failed(str(error))

    def side(self, read: Reading) -> Side:
        return Side(read, self._local_ids, self.route.is_template, self.route.read)


def _decodes(decoder: Decoder, plain: Reading) -> bool:
    with suppress(EngineError):
        return plain.ids is not None and PLAIN_TEXT.partition("\n")[0] in decoder(plain.ids)
    return False
