"""Causes in how a server turns a Messages or Responses request into a chat request."""

from route_parity.checks.prompt.causes.registry import Paths, Touch, Touches, cause, lost_beside_text, separators
from route_parity.checks.prompt.values import is_finite
from route_parity.core.forms import ONLY_FORM
from route_parity.core.template_input import Item, TemplateInput, is_text, path, sent

_USE_CHAT = "Send such requests to /v1/chat/completions."
_THINK = "<think>{}\n</think>"


def _texts(message: Item) -> list[str] | None:
    """The text of each part, if the content is a list of text parts."""
    parts = sent(message).get("content")
    return [part["text"] for part in parts] if isinstance(parts, list) and all(map(is_text, parts)) else None


def _resent(message: Item, content: str | list[str]) -> Item:
    """The message as if it had been sent with this text, or these parts."""
    parts = content if isinstance(content, str) else [{"type": "text", "text": text} for text in content]
    item = Item({**message, "content": parts}, path(message))
    item["content"] = "".join(content)
    return item


@cause("effort-renamed", 'The reasoning effort "xhigh" reaches the template as "max".', _USE_CHAT)
def effort_renamed(template_input: TemplateInput) -> Paths:
    if template_input.variables.get("reasoning_effort") == "xhigh":
        template_input.variables["reasoning_effort"] = "max"
        yield "$.reasoning_effort"


@cause(
    "developer-labelled",
    "A `developer` message becomes a system message that starts with `Developer instructions:`.",
    "Send it as `system`.",
)
def developer_labelled(template_input: TemplateInput) -> Paths:
    for index, message in enumerate(template_input.messages):
        if sent(message).get("role") == "developer" and isinstance(message["content"], str):
            first, *rest = _texts(message) or [message["content"]]
            first = f"Developer instructions:\n{first}"
            template_input.messages[index] = _resent(message, [first, *rest] if rest else first)
            yield f"{path(message)}.role"


@cause("empty-parts-dropped", "Text parts that are empty are left out.", "Do not send them.")
def empty_parts_dropped(template_input: TemplateInput) -> Paths:
    for index, message in enumerate(template_input.messages):
        if (texts := _texts(message)) and not all(texts):
            template_input.messages[index] = _resent(message, list(filter(None, texts)) or "")
            yield f"{path(message)}.content"


@cause(
    "system-parts-joined-differently",
    "A system message's text parts are joined with line breaks.",
    "Send the system prompt as one string.",
    separators("\n", "\n\n"),
)
def system_parts_joined_differently(template_input: TemplateInput, separator: str) -> Paths:
    for index, message in enumerate(template_input.messages):
        if message.get("role") == "system" and (texts := _texts(message)):
            template_input.messages[index] = _resent(message, separator.join(texts))
            yield f"{path(message)}.content"


@cause(
    "blank-system-dropped",
    "An opening system message that is only white space is left out.",
    "Do not send one.",
)
def blank_system_dropped(template_input: TemplateInput) -> Paths:
    first = template_input.messages[0] if template_input.messages else None
    if first and first.get("role") == "system" and str(first["content"]).isspace():
        yield path(template_input.messages.pop(0))


@cause(
    "system-message-inlined",
    "A later system message becomes user or tool text, between `<system>` tags.",
    "Send one system message, first.",
)
def system_message_inlined(template_input: TemplateInput) -> Touches:
    kept: list[Item] = []
    for message in template_input.messages:
        if message.get("role") != "system" or all(each.get("role") == "system" for each in kept):
            kept.append(message)
            continue
        note = f"<system>{message['content'].strip()}</system>"
        if kept[-1].get("role") in ("user", "tool"):
            kept[-1] = _resent(kept[-1], "\n\n".join(filter(None, [kept[-1]["content"], note])))
            yield Touch(path(message), f"appended to a {kept[-1]['role']} message")
        else:
            kept.append(Item({"role": "user", "content": note}, path(message)))
            yield Touch(path(message), "as a user message of its own")
    template_input.messages = kept


@cause(
    "reasoning-moved-into-content",
    "Replayed reasoning is pasted into the answer between thinking tags, past the template's rule for it.",
    f"{_USE_CHAT} SGLang 1.0.1 no longer does it where the template reads `reasoning_content`.",
    {
        "in think tags, then a space": (_THINK, " "),
        "in think tags": (_THINK, ""),
        "in a thought channel": ("<|channel>thought\n{}\n<channel|>", ""),
        "in an analysis channel": ("<|channel|>analysis<|message|>{}\n<|end|>", " "),
    },
)
def reasoning_moved_into_content(template_input: TemplateInput, form: tuple[str, str]) -> Paths:
    tagged, separator = form
    for index, message in enumerate(template_input.messages):
        if message.get("reasoning_content") and isinstance(message["content"], str):
            thought = tagged.format(message.pop("reasoning_content"))
            said = _texts(message) or list(filter(None, [message["content"]]))
            parts = [thought, *said]
            content = parts if said and not separator else separator.join(parts)
            template_input.messages[index] = _resent(message, content)
            yield f"{path(message)}.reasoning_content"


@cause(
    "prefill-as-user-turn",
    "The assistant message to continue becomes a user turn, and a new assistant turn opens.",
    _USE_CHAT,
)
def prefill_as_user_turn(template_input: TemplateInput) -> Touches:
    if not template_input.body.get("continue_final_message") or not template_input.messages:
        return
    last = template_input.messages[-1]
    if last.get("role") == "assistant" and isinstance(last["content"], str):
        template_input.messages[-1] = _resent(Item({"role": "user"}, path(last)), _texts(last) or last["content"])
        template_input.continue_final_message, template_input.add_generation_prompt = False, True
        yield Touch(path(last), ONLY_FORM)
        yield from lost_beside_text(last)


@cause(
    "arguments-emptied",
    "A call whose arguments hold NaN or a number past a float's range loses all of them.",
    "Keep to plain JSON values.",
)
def arguments_emptied(template_input: TemplateInput) -> Paths:
    for call in template_input.calls():
        if not is_finite(call["function"].get("arguments")):
            call["function"]["arguments"] = {}
            yield f"{path(call)}.function.arguments"


@cause(
    "template-bypassed",
    "Content parts make the route give the template up: the prompt is lines of `role: content`.",
    "Send content as one string, or use SGLang 0.5.14 or later.",
)
def template_bypassed(template_input: TemplateInput) -> Paths:
    def shown(message: Item) -> object:
        texts = _texts(message)
        return message["content"] if texts is None else [{"text": t, "type": "input_text"} for t in texts]

    if paths := [f"{path(message)}.content" for message in template_input.messages if _texts(message)]:
        lines = "".join(f"{sent(message).get('role')}: {shown(message)}\n" for message in template_input.messages)
        template_input.finish.append(lambda _: lines)
        yield from paths
