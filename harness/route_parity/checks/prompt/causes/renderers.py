"""Causes in the `renderers` library's own ports of chat templates."""

import json
import re

from route_parity.checks.prompt.causes.registry import Paths, cause
from route_parity.core.template_input import TemplateInput, path, sent

_MODEL_TURN = "<|turn>model\n"
_EMPTY_THOUGHT = "<|channel>thought\n<channel|>"
_PLACEHOLDER = re.compile(r'"arguments-as-sent-\d+"')


@cause(
    "empty-thought-added",
    "A past answer without reasoning gains the empty thought block that it was sampled after.",
    "The library does it on purpose, to keep prefixes stable. Accept it, or turn thinking on.",
)
def empty_thought_added(template_input: TemplateInput) -> Paths:
    spoken = [message for message in template_input.messages if message.get("role") != "tool"]
    previous_roles = [None, *(message.get("role") for message in spoken)]
    turns = [
        message
        for message, previous_role in zip(spoken, previous_roles, strict=False)
        if message.get("role") == "assistant" and previous_role != "assistant"
    ]
    bare = [not (turn.get("reasoning") or turn.get("reasoning_content")) for turn in turns]

    def add(prompt: str) -> str:
        head, *rest = prompt.split(_MODEL_TURN, len(turns))
        thoughts = (_EMPTY_THOUGHT if is_bare else "" for is_bare in bare)
        return _MODEL_TURN.join([head, *(thought + turn for thought, turn in zip(thoughts, rest, strict=False))])

    if any(bare):
        template_input.finish.append(add)
        yield from (path(turn) for turn, is_bare in zip(turns, bare, strict=True) if is_bare)


@cause(
    "arguments-pasted-as-sent",
    "A call's arguments keep the spelling that was sent, where the template writes them anew.",
    "Parse the arguments before handing messages to the library.",
)
def arguments_pasted_as_sent(template_input: TemplateInput) -> Paths:
    spellings: dict[str, str] = {}
    for call in template_input.calls():
        text = sent(call)["function"].get("arguments")
        if isinstance(text, str) and text != json.dumps(call["function"]["arguments"], ensure_ascii=False):
            call["function"]["arguments"] = placeholder = f"arguments-as-sent-{len(spellings)}"
            spellings[f'"{placeholder}"'] = text
            yield f"{path(call)}.function.arguments"
    if spellings:
        template_input.finish.append(lambda prompt: _PLACEHOLDER.sub(lambda at: spellings.get(at[0], at[0]), prompt))
