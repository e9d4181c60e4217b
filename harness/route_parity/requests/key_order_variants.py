"""Requests that a cache blind to key order could mistake for one another.

Each is given the earlier ones as requests to send first. Its reading then does not depend on concurrency,
on what a cache has evicted, or on which other cases were selected.
"""

import json
from collections.abc import Callable
from hashlib import blake2b
from typing import Any

from msgspec.structs import replace

from route_parity.core.case import Case
from route_parity.core.template_input import TemplateInput, chosen_tool

_MOST_VARIANTS = 8


def _digest(value: Any, *, sort_keys: bool) -> bytes:
    return blake2b(json.dumps(value, sort_keys=sort_keys).encode(), digest_size=10).digest()


class KeyOrderVariants:
    def __init__(self, request_at: Callable[[int], str]) -> None:
        self._request_at = request_at
        self._seen: dict[bytes, list[tuple[bytes, bytes, int]]] = {}

    def with_earlier(self, case: Case, position: int) -> Case:
        try:
            template_input = TemplateInput.of(json.loads(case.request), {})
        except ValueError:
            return case
        chosen = chosen_tool(template_input.body)
        objects = [
            *(each.get("parameters") for _, each in template_input.functions() if chosen in (None, each.get("name"))),
            *(call["function"].get("arguments") for call in template_input.calls()),
        ]
        if not objects:
            return case
        # The texts and objects make a coarser key than a server's, which comes after it has normalized roles and
        # parts, and has taken off a message to continue.
        messages = template_input.messages
        if template_input.continue_final_message and messages and messages[-1].get("role") == "assistant":
            messages = messages[:-1]
        texts = ["".join(str(message["content"]).split()) for message in messages]
        group = self._seen.setdefault(_digest([texts, objects], sort_keys=True), [])
        order = _digest(objects, sort_keys=False)
        whole = _digest([template_input.body | {"messages": template_input.messages}], sort_keys=True)
        earlier = [self._request_at(at) for _, other_order, at in group if other_order != order]
        if len(group) < _MOST_VARIANTS and all(whole != other for other, _, _ in group):
            group.append((whole, order, position))
        return replace(case, after=(*earlier, *case.after)) if earlier else case
