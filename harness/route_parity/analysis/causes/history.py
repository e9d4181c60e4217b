"""Causes that need an earlier request."""

import json
from typing import Any

from route_parity.analysis.causes.registry import AS_SENT, CATALOG, IN_THE_ROUTE, Paths, Rewrite, reorder
from route_parity.core.draft import Draft, objects, path
from route_parity.core.report import CauseInfo

STALE_CACHE = "cache-ignores-key-order"
EARLIER_PROMPT = "earlier-prompt-served"

CATALOG[STALE_CACHE] = CauseInfo(
    "A render cache served the prompt of an earlier request that differs only in key order.",
    f"Of the default releases only SGLang 0.5.20 has this cache. {AS_SENT}",
)
CATALOG[EARLIER_PROMPT] = CauseInfo("The prompt is that of an earlier, different request.", IN_THE_ROUTE)


def _order_like(value: Any, model: Any, at: str) -> Paths:
    if isinstance(value, dict) and isinstance(model, dict):
        if value.keys() == model.keys() and reorder(value, model):
            yield at
        for key in value:
            yield from _order_like(value[key], model.get(key), f"{at}.{key}")
    elif isinstance(value, list) and isinstance(model, list):
        for index, pair in enumerate(zip(value, model, strict=False)):
            yield from _order_like(*pair, f"{at}[{index}]")


def _borrow_key_order(draft: Draft, earlier: str) -> Paths:
    model = Draft.of(json.loads(earlier), {})
    functions = objects([tool.get("function") for tool in objects(model.body.get("tools"))])
    for at, function in draft.functions():
        twin = next((each for each in functions if each.get("name") == function.get("name")), None)
        yield from _order_like(function.get("parameters"), twin and twin.get("parameters"), f"{at}.parameters")
    for call, twin in zip(draft.calls(), model.calls(), strict=False):
        arguments = (each["function"].get("arguments") for each in (call, twin))
        yield from _order_like(next(arguments), next(arguments), f"{path(call)}.function.arguments")


def _become(draft: Draft, earlier: str) -> Paths:
    other = Draft.of(json.loads(earlier), draft.default_variables, draft.bos)
    if (other.messages, other.tools) != (draft.messages, draft.tools):
        vars(draft).update(vars(other))
        yield "$"


def rewrites(earlier: str) -> list[Rewrite]:
    """They apply before all others, which then change the borrowed request as they changed the original."""
    return [
        Rewrite(STALE_CACHE, _borrow_key_order, (earlier,), -1),
        Rewrite(EARLIER_PROMPT, _become, (earlier,), -2),
    ]
