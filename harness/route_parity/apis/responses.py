"""`responses`: the request in the words of the OpenAI Responses API."""

import json
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any, ClassVar

from route_parity.apis import translation
from route_parity.apis.translation import Inexpressible, Translated, Turn, as_parts, checked, string
from route_parity.core import reading
from route_parity.core.reading import Reading
from route_parity.core.wire import Body
from route_parity.engines.sglang import readout
from route_parity.runner.route_specs import older

# The API's least. SGLang also takes two off it.
_OUTPUT_TOKENS = 16
# Before it, SGLang hands input items to the chat template as they are.
_READS_ITEMS = "0.5.14"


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


class Responses(Translated):
    path = "/v1/responses"
    fields: ClassVar[Mapping[str, str]] = {
        "messages": "0",
        "parallel_tool_calls": "0",
        "tool_choice": "0",
        "reasoning_effort": "0",
        "tools": _READS_ITEMS,
        "stream": _READS_ITEMS,
        "chat_template_kwargs": "0.5.18",
        "response_format": "0.5.18",
    }

    def open(self) -> Reading:
        config = json.loads((self.site.family.folder / "config.json").read_bytes())
        no_vocabulary = self.server.weightless or (self.site.family.stand_in and not self.server.live)
        if config.get("model_type") == "gpt_oss" and no_vocabulary:
            return reading.unsupported(
                f"{self.path} renders gpt-oss with openai-harmony, which needs a whole server and the real model"
            )
        if "vision_config" in config and older(self.server.release, _READS_ITEMS):
            return reading.unsupported(f"{self.path} fails on multimodal models before SGLang {_READS_ITEMS}")
        return super().open()

    def translate(self, body: Body) -> Body:
        # Unless told otherwise, a server keeps every response.
        result: Body = {"input": self._input(body), "max_output_tokens": _OUTPUT_TOKENS, "store": False}
        as_sent = ("parallel_tool_calls", "tool_choice", "stream", "chat_template_kwargs")
        result |= {name: body[name] for name in as_sent if name in body}
        if "tools" in body:
            tools = translation.functions(body, "name", "description parameters strict")
            result["tools"] = [{"type": "function", **function} for _, function in tools]
        if not isinstance(body.get("tool_choice", ""), str):
            self.needs("0.5.18", "a named tool choice")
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
            self.needs(_READS_ITEMS, "function calls")
        for turn in turns:
            if turn.reasoning is not None or (turn.role == "assistant" and isinstance(turn.content, list)):
                self.needs(_READS_ITEMS, "replayed reasoning or output parts")
        return [item for number, turn in enumerate(turns) for item in _items(turn, number)]

    def count(self, events: list[Any]) -> Any:
        """Older releases name it as chat does."""
        usage = readout.find(events, ("usage",), ("response", "usage"))
        return readout.find([usage], ("input_tokens",), ("prompt_tokens",))
