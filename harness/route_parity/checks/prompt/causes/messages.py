"""Causes in roles and content."""

from collections.abc import Callable, Iterator
from typing import Any

from route_parity.checks.prompt.causes.registry import (
    AS_SENT,
    IN_THE_ROUTE,
    Paths,
    Touch,
    Touches,
    cause,
    drop,
    drop_named,
    lost_beside_text,
    separators,
)
from route_parity.checks.prompt.values import kind_of
from route_parity.core.forms import ONLY_FORM
from route_parity.core.template_input import Item, TemplateInput, is_text, objects, path, sent

_MESSAGE_KEYS = ("role", "content", "name", "tool_calls", "tool_call_id", "reasoning_content", "tools")
_REASONING_KEYS = ("reasoning_content", "reasoning", "thinking", "thinking_blocks")
_THINKING_PARTS = ("thinking", "reasoning")
_SEPARATORS = separators(" ", "\n", "\n\n")
_ITS_NAME = "Replay reasoning under the name that the template reads."
_ONE_STRING = "Send content as one string."


def _remove(template_input: TemplateInput, unwanted: Callable[[Item], object]) -> list[Item]:
    removed = [message for message in template_input.messages if unwanted(message)]
    template_input.messages = [message for message in template_input.messages if not unwanted(message)]
    return removed


def _role_form(message: Item) -> str:
    return f"role is {kind_of(message.get('role'))}"


def _with_parts(template_input: TemplateInput, *, tool: bool) -> Iterator[tuple[Item, list[str]]]:
    """The tool results, or the other messages, whose content was a list, with the text of its parts."""
    for message in template_input.messages:
        parts = sent(message).get("content")
        if isinstance(parts, list) and (message.get("role") == "tool") == tool:
            said = (part.get("text") for part in objects(parts) if part.get("type") not in _THINKING_PARTS)
            yield message, [text for text in said if isinstance(text, str)]


def _set_content(message: Item, content: Any) -> Paths:
    if message.get("content") != content:
        message["content"] = content
        yield f"{path(message)}.content"


def _as_parts(texts: list[str]) -> list[dict[str, str]]:
    return [{"type": "text", "text": text} for text in texts]


@cause("role-lowercased", "A role is turned to lower case.", "Send roles in lower case.")
def role_lowercased(template_input: TemplateInput) -> Paths:
    for message in template_input.messages:
        if isinstance(role := message.get("role"), str) and role != role.lower():
            message["role"] = role.lower()
            yield f"{path(message)}.role"


@cause("developer-not-folded", "`developer` reaches the template as it is, not as `system`.", AS_SENT)
def developer_not_folded(template_input: TemplateInput) -> Paths:
    for message in template_input.messages:
        if sent(message).get("role") == "developer":
            message["role"] = "developer"
            yield f"{path(message)}.role"


@cause("developer-dropped", "`developer` messages are left out.", "Send them as `system`.")
def developer_dropped(template_input: TemplateInput) -> Paths:
    return map(path, _remove(template_input, lambda message: sent(message).get("role") == "developer"))


def _copy_reasoning(template_input: TemplateInput, old: str, new: str) -> Paths:
    for message in template_input.messages:
        if message.get("role") == "assistant" and message.get(old) is not None and message.get(new) is None:
            message[new] = message[old]
            yield f"{path(message)}.{old}"


@cause("reasoning-field-renamed", "Replayed `reasoning` reaches the template as `reasoning_content`.", _ITS_NAME)
def reasoning_field_renamed(template_input: TemplateInput) -> Paths:
    return _copy_reasoning(template_input, "reasoning", "reasoning_content")


@cause(
    "reasoning-content-renamed",
    "Replayed `reasoning_content` reaches the template as `reasoning` or `thinking`.",
    _ITS_NAME,
    {"as reasoning": "reasoning", "as thinking": "thinking"},
)
def reasoning_content_renamed(template_input: TemplateInput, name: str) -> Paths:
    return _copy_reasoning(template_input, "reasoning_content", name)


@cause(
    "thinking-parts-as-reasoning",
    "An assistant message's thinking parts reach the template as `reasoning_content`.",
    "Replay reasoning as `reasoning_content`.",
)
def thinking_parts_as_reasoning(template_input: TemplateInput) -> Paths:
    for message in template_input.messages:
        parts = [part for part in objects(message["content"]) if part.get("type") in _THINKING_PARTS]
        if parts and message.get("role") == "assistant" and message.get("reasoning_content") is None:
            message["reasoning_content"] = "".join(part.get("thinking") or part.get("text") or "" for part in parts)
            yield f"{path(message)}.content"


@cause(
    "unknown-message-keys-dropped",
    "Keys that the route's message model does not know, such as `reasoning` or a user's `name`, are lost.",
    "Replay reasoning as `reasoning_content`, and put other data in the content.",
)
def unknown_message_keys_dropped(template_input: TemplateInput) -> Touches:
    for message in template_input.messages:
        known = ("role", "content") if message.get("role") == "user" else _MESSAGE_KEYS
        yield from drop_named(message, [key for key in message if key not in known], path(message))


@cause(
    "reasoning-dropped",
    "Replayed reasoning is left out.",
    "Serve tool cycles of thinking models on a route that keeps it.",
    {"one name": ("reasoning_content",), "every name": _REASONING_KEYS},
)
def reasoning_dropped(template_input: TemplateInput, keys: tuple[str, ...]) -> Touches:
    for message in template_input.messages:
        yield from drop_named(message, keys, path(message))


@cause("name-dropped", "A message's `name` is left out.", "Put the name in the content.")
def name_dropped(template_input: TemplateInput) -> Paths:
    for message in template_input.messages:
        yield from drop(message, ["name"], path(message))


@cause(
    "null-message-keys-dropped",
    "A message's keys that are null are left out.",
    "Leave them out of the request too.",
)
def null_message_keys_dropped(template_input: TemplateInput) -> Touches:
    for message in template_input.messages:
        yield from drop_named(message, [key for key, value in message.items() if value is None], path(message))


def _fate(part: Any) -> str:
    has_text = isinstance(part, dict) and part.get("type") not in _THINKING_PARTS and isinstance(part.get("text"), str)
    return f"{kind_of([part])} becomes plain text" if has_text else kind_of([part])


@cause(
    "other-parts-dropped",
    "Content parts that are not of type `text` are lost. Any `text` that they hold stays, unless it is thinking.",
    _ONE_STRING,
)
def other_parts_dropped(template_input: TemplateInput) -> Touches:
    for message, texts in [*_with_parts(template_input, tool=False), *_with_parts(template_input, tool=True)]:
        if others := [part for part in sent(message)["content"] if not is_text(part)]:
            for at in _set_content(message, "".join(texts)):
                yield from (Touch(at, fate) for fate in dict.fromkeys(map(_fate, others)))


@cause(
    "parts-joined-differently",
    "A message's text parts are joined with white space.",
    _ONE_STRING,
    _SEPARATORS,
)
def parts_joined_differently(template_input: TemplateInput, separator: str) -> Paths:
    for message, texts in _with_parts(template_input, tool=False):
        if isinstance(message["content"], str):
            yield from _set_content(message, separator.join(texts))


@cause(
    "result-parts-joined-differently",
    "A tool result's parts are joined with white space.",
    _ONE_STRING,
    _SEPARATORS,
)
def result_parts_joined_differently(template_input: TemplateInput, separator: str) -> Paths:
    for message, texts in _with_parts(template_input, tool=True):
        if isinstance(message["content"], str):
            yield from _set_content(message, separator.join(texts))


@cause("parts-not-joined", "A message's text parts reach the template as a list.", _ONE_STRING)
def parts_not_joined(template_input: TemplateInput) -> Paths:
    for message, texts in _with_parts(template_input, tool=False):
        if isinstance(message["content"], str):
            yield from _set_content(message, _as_parts(texts))


@cause("result-parts-not-joined", "A tool result's parts reach the template as a list.", _ONE_STRING)
def result_parts_not_joined(template_input: TemplateInput) -> Paths:
    for message, texts in _with_parts(template_input, tool=True):
        if isinstance(message["content"], str):
            yield from _set_content(message, _as_parts(texts))


@cause(
    "content-wrapped-in-parts",
    "String content reaches the template as a list of parts.",
    "Set the route's content format to strings.",
    {"of tool results": ("tool",), "of all messages": ("system", "user", "assistant", "tool")},
)
def content_wrapped_in_parts(template_input: TemplateInput, roles: tuple[str, ...]) -> Touches:
    for message in template_input.messages:
        if message.get("role") in roles and isinstance(sent(message).get("content"), str):
            for at in _set_content(message, _as_parts([sent(message)["content"]])):
                yield Touch(at, _role_form(message))


@cause(
    "null-content-kept",
    "Null or missing content reaches the template as null or as the word `None`, not as empty text.",
    'Send `""` for no content.',
    {"as null": None, "as the word None": "None"},
)
def null_content_kept(template_input: TemplateInput, shown: str | None) -> Paths:
    for message in template_input.messages:
        if sent(message).get("content") is None:
            yield from _set_content(message, shown)


@cause("empty-content-nulled", "Empty content reaches the template as null.", IN_THE_ROUTE)
def empty_content_nulled(template_input: TemplateInput) -> Paths:
    for message in template_input.messages:
        if sent(message).get("content") == "":
            yield from _set_content(message, None)


@cause("content-trimmed", "White space around a message's content is removed.", "Trim it before sending.")
def content_trimmed(template_input: TemplateInput) -> Touches:
    for message in template_input.messages:
        if isinstance(text := message["content"], str):
            ends = [end for end, rest in (("start", text.lstrip()), ("end", text.rstrip())) if rest != text]
            for at in _set_content(message, text.strip()):
                yield from (Touch(at, f"at the {end} where role is {kind_of(message.get('role'))}") for end in ends)


@cause(
    "empty-messages-dropped",
    "Messages with neither content nor calls are left out, unless they are tool results.",
    "Do not send them.",
    {"system messages": ("system",), "all but tool results": ("system", "user", "assistant")},
)
def empty_messages_dropped(template_input: TemplateInput, roles: tuple[str, ...]) -> Touches:
    def is_empty(message: Item) -> bool:
        return message.get("role") in roles and not message["content"] and not message.get("tool_calls")

    for message in _remove(template_input, is_empty):
        yield Touch(path(message), _role_form(message))


@cause(
    "system-messages-hoisted",
    "Later system messages move to the top, where all become one.",
    "Send one system message, first.",
    separators("\n\n", "\n", " ", ""),
)
def system_messages_hoisted(template_input: TemplateInput, separator: str) -> Paths:
    system = [
        each for each in template_input.messages if each.get("role") == "system" and isinstance(each["content"], str)
    ]
    if system and system[-1] is not template_input.messages[0]:
        yield from map(path, _remove(template_input, lambda message: any(message is each for each in system)))
        system[0]["content"] = separator.join(message["content"] for message in system)
        template_input.messages.insert(0, system[0])


@cause(
    "same-role-messages-merged",
    "Neighbouring text messages of one role become one, unless they are tool results.",
    "Alternate roles.",
    _SEPARATORS,
)
def same_role_messages_merged(template_input: TemplateInput, separator: str) -> Paths:
    merged = template_input.messages[:1]
    for message in template_input.messages[1:]:
        plain = all(isinstance(each["content"], str) and not each.get("tool_calls") for each in (merged[-1], message))
        role = message.get("role")
        if plain and role == merged[-1].get("role") and role != "tool":
            merged[-1]["content"] += separator + message["content"]
            yield path(message)
        else:
            merged.append(message)
    template_input.messages = merged


def _last_assistant_text(template_input: TemplateInput) -> Item | None:
    last = template_input.messages[-1] if template_input.messages else None
    return last if last and last.get("role") == "assistant" and isinstance(last["content"], str) else None


@cause(
    "trailing-assistant-as-user",
    "A final assistant message becomes a user turn.",
    "End with a user or tool message, or set `continue_final_message`.",
)
def trailing_assistant_as_user(template_input: TemplateInput) -> Touches:
    last = _last_assistant_text(template_input)
    if last and not template_input.body.get("continue_final_message"):
        template_input.messages[-1] = Item({"role": "user", "content": last["content"]}, path(last))
        yield Touch(f"{path(last)}.role", ONLY_FORM)
        yield from lost_beside_text(last)


@cause(
    "prefill-after-generation-prompt",
    "The message to continue is pasted after the generation prompt, even inside an open `<think>`.",
    "Render such prompts yourself. Turning thinking off at least keeps the text out of the think block.",
)
def prefill_after_generation_prompt(template_input: TemplateInput) -> Touches:
    last = _last_assistant_text(template_input)
    if last and template_input.body.get("continue_final_message"):
        template_input.messages.pop()
        template_input.continue_final_message, template_input.add_generation_prompt = False, True
        template_input.prefill = last["content"]
        yield Touch(path(last), ONLY_FORM)
        yield from lost_beside_text(last)


@cause(
    "prefill-encoded-apart",
    "The message to continue is tokenized by itself, so the tokens at the seam differ.",
    "Start the text to continue with a word, not with white space.",
)
def prefill_encoded_apart(template_input: TemplateInput) -> Paths:
    if template_input.prefill:
        template_input.prefill_encoded_apart = True
        yield f"$.messages[{len(template_input.body['messages']) - 1}].content"
