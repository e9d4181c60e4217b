"""A model of SIE's Rust gateway, which is not packaged: a chat request in, the worker's parameters out.

It only forwards or rejects. All rendering is the real worker's.
"""

import json
import math
from typing import Any

from route_parity.core.refs import inline_refs
from route_parity.core.template_input import chosen_tool
from route_parity.core.wire import Body

LABEL = "SIE's Rust gateway is modelled: only the worker behind it is SIE's own code."

_FORWARDED = (
    "messages tools tool_choice parallel_tool_calls chat_template_kwargs schema_in_prompt include_reasoning "
    "temperature top_p top_k frequency_penalty presence_penalty repetition_penalty min_tokens seed stop "
    "logprobs top_logprobs logit_bias n best_of stream lora_adapter"
)
_CONSUMED = (
    "model max_tokens max_completion_tokens response_format stream_options user safety_identifier "
    "routing_key prompt_cache_key"
)


class Rejection(ValueError):
    """The gateway answers 400, and the worker never sees the request."""


def _float(digits: str) -> float:
    if not math.isfinite(number := float(digits)):
        raise Rejection("a number is out of range")
    return number


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) <= 20 and -(2**63) <= int(digits) < 2**64 else _float(digits)


def _grammar(response_format: Any) -> Body | None:
    match response_format:
        case None | {"type": "text"}:
            return None
        case {"type": "json_object"}:
            return {"kind": "json_schema", "value": {"type": "object"}}
        case {"type": "json_schema", "json_schema": {"schema": dict(schema), **rest}}:
            named = {"label": rest.get("name"), "strict": rest.get("strict")}
            try:
                return {"kind": "json_schema", "value": inline_refs(schema), **named}
            except ValueError as error:
                raise Rejection(error) from None
    raise Rejection("response_format is not text, json_object, or json_schema with a schema")


def _check_calls(messages: Any) -> None:
    for message in messages if isinstance(messages, list) else ():
        match message:
            case {"tool_calls": [*calls]}:
                for call in calls:
                    match call:
                        case {"function": {"arguments": str()}}:
                            continue
                    raise Rejection("a replayed call's arguments are not a string")


def work_parameters(request: str) -> Body:
    """Objects keep their key order, and tools pass as they are. Raises Rejection."""
    body = json.loads(request, parse_int=_integer, parse_float=_float)
    try:
        json.dumps(body, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise Rejection("a string holds half a surrogate pair") from None
    if unknown := sorted(body.keys() - {*_FORWARDED.split(), *_CONSUMED.split()}):
        raise Rejection(f"the field {unknown[0]!r} is not supported")
    choice, grammar = body.get("tool_choice"), _grammar(body.get("response_format"))
    if body.get("tools") == []:
        raise Rejection("tools is empty")
    if choice is not None and body.get("tools") is None:
        raise Rejection("tool_choice needs tools")
    if choice not in (None, "auto", "none", "required") and not chosen_tool(body):
        raise Rejection("tool_choice is not auto, none, required or a named function")
    if grammar and choice not in (None, "auto", "none"):
        raise Rejection("a forced tool_choice cannot go with response_format")
    _check_calls(body.get("messages"))
    parameters = {name: body[name] for name in _FORWARDED.split() if body.get(name) is not None}
    if isinstance(parameters.get("stop"), str):
        parameters["stop"] = [parameters["stop"]]
    limit = body.get("max_completion_tokens") or body.get("max_tokens")
    return parameters | {"max_new_tokens": limit} | ({"grammar": grammar} if grammar else {})
