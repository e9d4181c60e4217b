"""A chat request in the words of the OpenAI Responses API."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from route_parity.apis import features, translation
from route_parity.apis.translation import Api, Inexpressible, Turn, as_parts, checked, string
from route_parity.core.lookup import find
from route_parity.core.wire import Body

# The least that the API allows.
_OUTPUT_TOKENS = 16


def _message(turn: Turn, number: int) -> Body:
    if isinstance(turn.content, str):
        return {"role": turn.role, "content": turn.content}
    if turn.role != "assistant":
        return {"role": turn.role, "content": as_parts(turn.content, "input_text")}
    parts: list[Body] = [part | {"annotations": []} for part in as_parts(turn.content, "output_text")]
    return {"type": "message", "id": f"msg_{number}", "status": "completed", "role": turn.role, "content": parts}


def _items(turn: Turn, number: int) -> Iterator[Body]:
    if turn.role == "tool":
        output = turn.content if isinstance(turn.content, str) else as_parts(turn.content, "input_text")
        yield {"type": "function_call_output", "call_id": turn.call_id, "output": output}
        return
    if turn.reasoning is not None:
        content = as_parts([turn.reasoning], "reasoning_text")
        yield {"type": "reasoning", "id": f"rs_{number}", "summary": [], "content": content}
    if turn.content or not turn.calls:
        yield _message(turn, number)
    for call in turn.calls:
        string(call.function["arguments"], f"{call.at}.function.arguments")
        yield {"type": "function_call", "call_id": call.id, **call.function}


def _text_format(response_format: Any) -> Body:
    flat = dict(checked(response_format, "$.response_format", "type", "json_schema"))
    schema = flat.pop("json_schema", {})
    return flat | checked(schema, "$.response_format.json_schema", "", "name description schema strict")


class ResponsesApi(Api):
    path = "/v1/responses"
    fields = (
        "messages parallel_tool_calls tool_choice reasoning_effort tools stream chat_template_kwargs response_format"
    )

    def _translate(self, body: Body) -> Body:
        # Unless told otherwise, a server keeps every response.
        result: Body = {"input": self._input(body), "max_output_tokens": _OUTPUT_TOKENS, "store": False}
        as_sent = ("parallel_tool_calls", "tool_choice", "stream", "chat_template_kwargs")
        result |= {name: body[name] for name in as_sent if name in body}
        if "tools" in body:
            tools = translation.functions(body, "name", "description parameters strict")
            result["tools"] = [{"type": "function", **function} for _, function in tools]
        if not isinstance(body.get("tool_choice", ""), str):
            self.require(features.NAMED_CHOICE)
            result["tool_choice"] = {"type": "function", "name": translation.named_choice(body["tool_choice"])}
        if "reasoning_effort" in body:
            result["reasoning"] = {"effort": string(body["reasoning_effort"], "$.reasoning_effort")}
        if "response_format" in body:
            result["text"] = {"format": _text_format(body["response_format"])}
        return result

    def _input(self, body: Body) -> list[Body]:
        turns = translation.turns(body)
        for first, second in pairwise(turns):
            if first.role == second.role == "assistant" and (first.calls or second.calls or second.reasoning):
                raise Inexpressible(f"where the assistant's turn at {first.at} ends and the next begins")
        if any(turn.calls or turn.role == "tool" for turn in turns):
            self.require(features.FUNCTION_CALLS)
        for turn in turns:
            if turn.reasoning is not None or (turn.role == "assistant" and isinstance(turn.content, list)):
                self.require(features.REPLAYED_OUTPUT)
        return [item for number, turn in enumerate(turns) for item in _items(turn, number)]

    def prompt_tokens(self, events: list[Any]) -> Any:
        """Some servers name it as chat does."""
        usage = find(events, ("usage",), ("response", "usage"))
        return find([usage], ("input_tokens",), ("prompt_tokens",))
