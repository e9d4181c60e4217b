"""Reading a hidden prompt from the server's prefix cache.

The request is sent under a fresh salt, which gives it a cache of its own. Known ids are then sent under the same salt,
and the server says how many of them it had cached: as many as the two prompts share, in whole pages.
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Any

from msgspec.structs import replace
from rapidfuzz.distance import Prefix

from route_parity.checks.prompt.prover import Prover
from route_parity.core import wire
from route_parity.core.case import Case
from route_parity.core.errors import EngineError
from route_parity.core.reading import CacheEvidence, Outcome, Reading
from route_parity.core.wire import Body
from route_parity.engines.base.route import Route

Ids = tuple[int, ...]

_LARGEST_PAGE = 256
_MOST_GUESSES = 4


@dataclass(frozen=True)
class CacheReadout:
    hidden: Route
    salt_fields: Sequence[str]
    """Those that work on this server."""
    page: int

    def _whole_pages(self, tokens: int) -> int:
        return tokens - tokens % self.page

    def _fresh_salt(self, body: Body) -> dict[str, Any] | None:
        """A request keeps a salt of its own, since a gateway may treat it by that. None if no field is left."""
        own = {name: body[name] for name in self.hidden.site.server.salt_fields if body.get(name) is not None}
        free = next((name for name in self.salt_fields if name not in own), None)
        return own | {free: uuid.uuid4().hex} if free else None

    def _shared(self, case: Case, ids: Ids, count: int | None) -> int | None:
        """How many of these ids the case's prompt starts with. None if that cannot be told."""
        body, server = wire.loads(case.request), self.hidden.site.server
        salt, unused_salt = self._fresh_salt(body), self._fresh_salt(body)
        if salt is None or unused_salt is None:
            return None
        again = self.hidden.read_all([*case.after, wire.dumps(body | salt)])[-1]
        if again.outcome is not Outcome.SERVED or again.count != count:
            return None
        shared = server.cached_tokens(ids, salt)
        # The reference has sent the same ids, and a server that no longer heeds salts would find those.
        if shared == len(ids) and server.cached_tokens(ids, unused_salt) != 0:
            return None
        return shared

    def complete(self, case: Case, known: Ids, reading: Reading) -> Reading:
        """The hidden route's reading, with what the cache shows of it beside the reference's ids."""
        try:
            return self._complete(case, known, reading)
        except EngineError:
            return reading

    def _complete(self, case: Case, known: Ids, reading: Reading) -> Reading:
        assert reading.count is not None
        shared = self._shared(case, known, reading.count)
        if shared is None:
            return reading
        if shared == len(known) == reading.count:
            return replace(reading, ids=known, cache=CacheEvidence(shared, self.page, parts=False))
        parts = shared < self._whole_pages(min(len(known), reading.count))
        # An eviction, or another replica, would also leave fewer tokens in the cache, but hardly twice as few.
        if parts and self._shared(case, known, reading.count) != shared:
            return reading
        evidence = CacheEvidence(shared, self.page, parts)
        for guess in islice(self._guesses(case, known, reading.count, shared), _MOST_GUESSES):
            if self._shared(case, guess, reading.count) == len(guess):
                return replace(reading, ids=guess, cache=evidence)
        return replace(reading, cache=evidence)

    def _guesses(self, case: Case, known: Ids, count: int, shared: int) -> Iterator[Ids]:
        """Prompts that known causes would give, and that fit what has been seen. A partial page can confirm none."""
        if count % self.page:
            return
        site = self.hidden.site
        texts = Prover(site.template, case.request, case.after).likely_prompts()
        for ids in dict.fromkeys(site.server.encode(texts) or ()):
            if len(ids) == count and ids != known and self._whole_pages(Prefix.similarity(ids, known)) == shared:
                yield ids

    def passes_controls(self, reference: Route) -> bool:
        """Pairs that must match, and one that must not."""
        words = ["tide"] * max(24, 4 * self.page)
        changed = [*words[: len(words) // 2], "moon", *words[len(words) // 2 + 1 :]]
        # The reference's own reading leaves `words` in the cache, where a server that ignores salts would find it.
        pairs = [(words, words), ([*words, "now"], [*words, "now"]), (changed, words)]
        return all(self._is_read_right(reference, *map(_case, pair)) for pair in pairs)

    def _is_read_right(self, reference: Route, sent: Case, held_against: Case) -> bool:
        own, other = (reference.read(each.request).ids for each in (sent, held_against))
        if own is None or other is None:
            return False
        return self._shared(sent, other, len(own)) == self._whole_pages(Prefix.similarity(own, other))


def _case(words: Sequence[str]) -> Case:
    return Case("control", wire.dumps({"messages": [{"role": "user", "content": " ".join(words)}]}))


def _page_size(hidden: Route, salt_field: str, valid_ids: Ids) -> int | None:
    """Of ids that are one short of a whole number of pages, all but the last page are cached."""
    server, salt, whole = hidden.site.server, {salt_field: uuid.uuid4().hex}, 2 * _LARGEST_PAGE
    ids = tuple(islice(cycle(valid_ids), whole - 1))
    at_first, cached = server.cached_tokens(ids, salt), server.cached_tokens(ids, salt)
    if at_first != 0 or cached is None or not _LARGEST_PAGE <= cached < whole:
        return None
    return whole - cached


def cache_readout(reference: Route, plain_ids: Ids, hidden: Route) -> CacheReadout | None:
    """None unless it works on this server. Both routes must be on it: ids of another vocabulary could crash it."""
    working, page = [], None
    with suppress(EngineError):
        for field in hidden.site.server.salt_fields:
            page = page or _page_size(hidden, field, plain_ids)
            if page and CacheReadout(hidden, [field], page).passes_controls(reference):
                working.append(field)
    return CacheReadout(hidden, working, page) if working and page else None
