"""Causes that need an earlier request."""

import json
from typing import Any

from route_parity.checks.prompt.causes.registry import AS_SENT, IN_THE_ROUTE, Paths, Rewrite, reorder
from route_parity.core.report import CauseInfo
from route_parity.core.template_input import TemplateInput, objects, path

STALE_CACHE = "cache-ignores-key-order"
EARLIER_PROMPT = "earlier-prompt-served"

INFO = {
    STALE_CACHE: CauseInfo(
        "A render cache served the prompt of an earlier request that differs only in key order.",
        f"Of the default releases only SGLang 0.5.20 has this cache. {AS_SENT}",
    ),
    EARLIER_PROMPT: CauseInfo("The prompt is that of an earlier, different request.", IN_THE_ROUTE),
}


def _order_like(value: Any, model: Any, at: str) -> Paths:
    if isinstance(value, dict) and isinstance(model, dict):
        if value.keys() == model.keys() and reorder(value, model):
            yield at
        for key in value:
            yield from _order_like(value[key], model.get(key), f"{at}.{key}")
    elif isinstance(value, list) and isinstance(model, list):
        for index, pair in enumerate(zip(value, model, strict=False)):
            yield from _order_like(*pair, f"{at}[{index}]")


def _borrow_key_order(template_input: TemplateInput, earlier: str) -> Paths:
    model = TemplateInput.of(json.loads(earlier), {})
    functions = objects([tool.get("function") for tool in objects(model.body.get("tools"))])
    for at, function in template_input.functions():
        namesake = next((each for each in functions if each.get("name") == function.get("name")), {})
        yield from _order_like(function.get("parameters"), namesake.get("parameters"), f"{at}.parameters")
    for call, earlier_call in zip(template_input.calls(), model.calls(), strict=False):
        arguments, earlier_arguments = call["function"].get("arguments"), earlier_call["function"].get("arguments")
        yield from _order_like(arguments, earlier_arguments, f"{path(call)}.function.arguments")


def _become(template_input: TemplateInput, earlier: str) -> Paths:
    other = TemplateInput.of(json.loads(earlier), template_input.default_variables, template_input.bos)
    if (other.messages, other.tools) != (template_input.messages, template_input.tools):
        vars(template_input).update(vars(other))
        yield "$"


def rewrites(earlier: str) -> list[Rewrite]:
    """The rewrites that borrow from an earlier request. Their ranks are negative, so they apply before all others."""
    return [
        Rewrite(STALE_CACHE, _borrow_key_order, (earlier,), -1),
        Rewrite(EARLIER_PROMPT, _become, (earlier,), -2),
    ]
