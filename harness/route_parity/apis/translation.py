"""Putting a chat request into another API's words: exactly, or not at all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from route_parity.core.template_input import objects
from route_parity.core.wire import Body

# They steer generation or label the request. None can reach a prompt, so none is sent.
_INERT = """
    model max_tokens max_completion_tokens min_tokens temperature top_p top_k min_p seed stop logit_bias
    presence_penalty frequency_penalty repetition_penalty logprobs top_logprobs stream_options
    user metadata store service_tier safety_identifier prompt_cache_key cache_salt rid
"""
_DEFAULTS = {
    "n": 1,
    "stream": False,
    "add_generation_prompt": True,
    "continue_final_message": False,
    "chat_template_kwargs": {},
    "response_format": {"type": "text"},
}
_TURN_KEYS = {
    "system": "role content",
    "developer": "role content",
    "user": "role content",
    "assistant": "role content reasoning_content tool_calls",
    "tool": "role content tool_call_id",
}


class Inexpressible(Exception):
    """The API cannot say this. The message completes "it cannot express ..."."""


@dataclass(frozen=True)
class Call:
    at: str
    id: str
    function: Body
    """`name` and `arguments`, in the request's order."""


@dataclass(frozen=True)
class Turn:
    at: str
    role: str
    content: str | list[str]
    """A list has the text of each part."""
    reasoning: str | None
    calls: list[Call]
    call_id: str


def checked(value: Any, at: str, needed: str, optional: str = "") -> Body:
    """An object that has the needed keys, and no others than the optional ones."""
    if not isinstance(value, dict):
        raise Inexpressible(f"{at}, which is not an object")
    for key in value:
        if key not in (*needed.split(), *optional.split()):
            raise Inexpressible(f"{at}.{key}")
    for key in needed.split():
        if key not in value:
            raise Inexpressible(f"{at} without `{key}`")
    return value


def string(value: Any, at: str) -> str:
    if not isinstance(value, str):
        raise Inexpressible(f"{at}, which is not a string")
    return value


def _each(value: Any, at: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, list):
        raise Inexpressible(f"{at}, which is not a list")
    return ((f"{at}[{index}]", each) for index, each in enumerate(value))


def _typed(value: Any, at: str, kind: str, keys: str = "") -> Any:
    """What is inside `{"type": KIND, KIND: ...}`."""
    if isinstance(value, dict) and value.get("type", kind) != kind:
        raise Inexpressible(f"{at}, whose type is not `{kind}`")
    return checked(value, at, f"type {kind} {keys}")[kind]


def _call(call: Any, at: str) -> Call:
    function = checked(_typed(call, at, "function", "id"), f"{at}.function", "name arguments")
    string(function["name"], f"{at}.function.name")
    if not string(call["id"], f"{at}.id"):
        raise Inexpressible(f"{at}.id, which is empty")
    return Call(at, call["id"], function)


def _turn(message: Any, at: str) -> Turn:
    role = message.get("role") if isinstance(message, dict) else None
    if not isinstance(role, str) or role not in _TURN_KEYS:
        raise Inexpressible(f"the role of {at}")
    checked(message, at, "tool_call_id" if role == "tool" else "", _TURN_KEYS[role])
    calls = [_call(call, where) for where, call in _each(message.get("tool_calls", []), f"{at}.tool_calls")]
    reasoning = message.get("reasoning_content")
    content = message.get("content", "" if calls or reasoning else None)
    if isinstance(content, list):
        content = [string(_typed(part, at, "text"), f"{at}.text") for at, part in _each(content, f"{at}.content")]
    return Turn(
        at,
        role,
        content if isinstance(content, list) else string(content, f"{at}.content"),
        None if reasoning is None else string(reasoning, f"{at}.reasoning_content"),
        calls,
        string(message.get("tool_call_id", ""), f"{at}.tool_call_id"),
    )


def turns(body: Body) -> list[Turn]:
    return [_turn(message, at) for at, message in _each(body.get("messages"), "$.messages")]


def functions(body: Body, needed: str, optional: str) -> Iterator[tuple[str, Body]]:
    """Each tool's function, with its path. Both APIs have tools flat, so the order around it is lost."""
    for at, tool in _each(body.get("tools", []), "$.tools"):
        function = checked(_typed(tool, at, "function"), f"{at}.function", needed, optional)
        if next(iter(tool)) != "type":
            raise Inexpressible(f"the key order of {at}")
        yield f"{at}.function", function


def named_choice(choice: Any) -> Any:
    return checked(_typed(choice, "$.tool_choice", "function"), "$.tool_choice.function", "name")["name"]


def renamed(mapping: Body, names: Mapping[str, str]) -> Body:
    return {names.get(key, key): value for key, value in mapping.items()}


def as_parts(texts: Iterable[str], kind: str) -> list[Body]:
    return [{"type": kind, "text": text} for text in texts]


def drop_blanks(body: Body) -> bool:
    """Clients replay replies whole, with a null or an empty list for each thing that they lacked."""
    blank = [
        (message, key)
        for message in objects(body.get("messages"))
        for key, value in message.items()
        if value is None or (value == [] and key != "content")
    ]
    for message, key in blank:
        del message[key]
    return bool(blank)


class Api(ABC):
    """Another API than chat."""

    path: ClassVar[str]
    fields: ClassVar[str]
    """The chat fields that it has words for."""

    def __init__(self, require: Callable[[str], None]) -> None:
        """`require` is called with each of `features` that a request needs, and raises Inexpressible if it may not."""
        self.require = require

    def from_chat(self, sent: Body) -> Body:
        """Raises Inexpressible."""
        inert = _INERT.split()
        body = {key: value for key, value in sent.items() if key not in inert}
        body = {key: value for key, value in body.items() if value not in (None, _DEFAULTS.get(key))}
        for key in checked(body, "$", "messages", self.fields):
            self.require(f"$.{key}")
        return self._translate(body)

    @abstractmethod
    def _translate(self, body: Body) -> Body:
        """`body` has only `fields`."""

    @abstractmethod
    def prompt_tokens(self, events: list[Any]) -> Any:
        """The count that a reply reports."""
