"""A request on its way to a chat template.

`TemplateInput.of` is all that the `queued` worker changes about a request. A cause changes the result further.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from route_parity.core.wire import Body

OWN_TEMPLATE = "the request brings a template of its own, which is not run"
_MEDIA_PARTS = ("image", "video", "audio", "input_image", "input_audio", "input_video")


class Item(dict[str, Any]):
    """A message, tool call or tool. Templates see a plain mapping: their sandbox hides `_` attributes."""

    def __init__(self, sent: Body, path: str) -> None:
        super().__init__(sent)
        self._sent, self._path = sent, path
        if isinstance(sent.get("function"), dict):
            self["function"] = dict(sent["function"])


def sent(item: Item) -> Body:
    """The item as the request had it."""
    return item._sent


def path(item: Item) -> str:
    return item._path


def objects(value: Any) -> list[Body]:
    """The objects in what should be a list of them. A request may hold anything anywhere."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def items(value: Any, at: str) -> list[Item]:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError(f"{at} is not a list of objects")
    return [Item(each, f"{at}[{index}]") for index, each in enumerate(value)]


def is_text(part: Any) -> bool:
    return isinstance(part, dict) and part.get("type") == "text" and isinstance(part.get("text"), str)


def has_media(body: Body) -> bool:
    parts = (part for message in objects(body.get("messages")) for part in objects(message.get("content")))
    return any(str(part.get("type")).removesuffix("_url") in _MEDIA_PARTS for part in parts)


def brings_template(body: Body) -> bool:
    asked = body.get("chat_template_kwargs")
    return isinstance(asked, dict) and "chat_template" in asked


def chosen_tool(body: Body) -> Any:
    """The name in a named `tool_choice`."""
    function = body["tool_choice"].get("function") if isinstance(body.get("tool_choice"), dict) else None
    return function.get("name") if isinstance(function, dict) else None


@dataclass
class TemplateInput:
    body: Body
    messages: list[Item]
    tools: list[Item] | None
    variables: dict[str, Any]
    continue_final_message: bool
    add_generation_prompt: bool
    dialect: dict[str, Any] = field(default_factory=dict)
    """Departures from transformers' Jinja environment; see `models.dialect`."""
    finish: list[Callable[[str], str]] = field(default_factory=list)
    """What is done to the rendered text, in order."""
    prefill: str = ""
    """Text that is pasted after what the template renders."""
    prefill_encoded_apart: bool = False
    bos: str | None = None
    default_variables: dict[str, Any] = field(default_factory=dict)
    """The server's default template kwargs. `variables` has these, overridden by the request's."""

    @classmethod
    def of(cls, body: Body, default_variables: dict[str, Any], bos: str | None = None) -> "TemplateInput":
        """Raises ValueError if the request does not have the shape of one."""
        messages = items(body.get("messages"), "$.messages")
        for message in messages:
            _prepare(message)
        tools = body.get("tools")
        asked = body.get("chat_template_kwargs") or {}
        if not isinstance(asked, dict):
            raise ValueError("$.chat_template_kwargs is not an object")
        if brings_template(body):
            raise ValueError(OWN_TEMPLATE)
        effort = {} if body.get("reasoning_effort") is None else {"reasoning_effort": body["reasoning_effort"]}
        continues = bool(body.get("continue_final_message"))
        return cls(
            body,
            messages,
            tools=None if tools is None or body.get("tool_choice") == "none" else items(tools, "$.tools"),
            variables=default_variables | effort | asked,
            continue_final_message=continues,
            add_generation_prompt=not continues,
            bos=bos,
            default_variables=default_variables,
        )

    def functions(self) -> Iterator[tuple[str, Body]]:
        """Each tool's function, with its path."""
        for tool in self.tools or ():
            if isinstance(tool.get("function"), dict):
                yield f"{path(tool)}.function", tool["function"]

    def calls(self) -> Iterator[Item]:
        """The replayed tool calls that have a function."""
        for message in self.messages:
            for call in message.get("tool_calls") or ():
                if isinstance(call.get("function"), dict):
                    yield call


def _prepare(message: Item) -> None:
    if message.get("role") == "developer":
        message["role"] = "system"
    content = message.get("content")
    if content is None:
        message["content"] = ""
    elif isinstance(content, list) and all(map(is_text, content)):
        message["content"] = "".join(part["text"] for part in content)
    if message.get("tool_calls") is not None:
        message["tool_calls"] = items(message["tool_calls"], f"{path(message)}.tool_calls")
        for call in message["tool_calls"]:
            function = call.get("function")
            if isinstance(function, dict) and isinstance(function.get("arguments"), str):
                with suppress(ValueError, RecursionError):
                    function["arguments"] = json.loads(function["arguments"])
