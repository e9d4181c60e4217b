"""Routes that answer a request with an earlier one's prompt."""

import json
from collections.abc import Callable
from dataclasses import dataclass

import route_parity
from faults.play import PLAIN
from proxy import proxy


@dataclass(frozen=True)
class CachePlay:
    forms: dict[str, list[str]]
    case: str
    """A built-in case that is sent after another request."""
    key_of: Callable

    def __str__(self):
        return self.case

    def cell(self, url):
        replies = {}

        def from_cache(call):
            return replies.setdefault(self.key_of(call.body), call.forward()) if call.is_chat() else None

        with proxy(url, from_cache) as server:
            (cell,) = route_parity.run(url=server.url, cases=self.case).cells
        return cell


def _sorted_json(body):
    return json.dumps(body, sort_keys=True)


def _first_message(body):
    return json.dumps(body["messages"][0])


PLAYS = [
    CachePlay({"cache-ignores-key-order": [PLAIN]}, "key-order/cache/properties", _sorted_json),
    CachePlay({"earlier-prompt-served": [PLAIN]}, "sequences/after-plain/other-question", _first_message),
    CachePlay({"earlier-prompt-served": [PLAIN]}, "sequences/after-plain/tools-added", _first_message),
]
