"""Faults in how a request's controls reach the template."""

import json

from faults.bodies import QUESTION, SYSTEM, chat, said
from faults.play import LEDGER, PLAIN, Play, deleting, on_body, replacing, setting
from support import ask

KWARGS = "chat_template_kwargs"
THINKING_ON, THINKING_OFF = ({KWARGS: {"enable_thinking": on}} for on in (True, False))
PORT = {"type": "string"}
SCHEMA = {"type": "object", "properties": {"port": PORT}}
SCHEMA_WITH_REF = {"type": "object", "properties": {"port": {"$ref": "#/$defs/port"}}, "$defs": {"port": PORT}}
FORMAT_SECTION = '# Response Formats\n\n## tide\n\n{"type":"object","properties":{"port":{"type":"string"}}}'


def _format(schema):
    return {"type": "json_schema", "json_schema": {"name": "tide", "schema": schema}}


def _showing_format(schema):
    return replacing("[user]", f"format: {json.dumps(_format(schema))}\n[user]")


def _move_effort_to_kwargs(body):
    """So that the engine does not also switch thinking."""
    body[KWARGS] = {"reasoning_effort": body.pop("reasoning_effort"), "low_effort": True}


PLAYS = [
    Play({"template-kwargs-dropped": ['the key "enable_thinking"']}, ask(**THINKING_OFF), deleting(KWARGS)),
    # The server's default takes the place of what the request said.
    Play({"template-kwargs-dropped": ['the key "tone"']}, ask(**{KWARGS: {"tone": "curt"}}), deleting(KWARGS), LEDGER),
    Play(
        {"thinking-switch-overridden": ["on"]}, ask(**THINKING_OFF), setting(KWARGS, "enable_thinking", to=True), LEDGER
    ),
    Play({"thinking-switch-overridden": ["off"]}, ask(**THINKING_ON), setting(KWARGS, "enable_thinking", to=False)),
    Play(
        {"reasoning-effort-dropped": ["sent as a field"]},
        ask(reasoning_effort="high"),
        deleting("reasoning_effort"),
        LEDGER,
    ),
    Play(
        {"reasoning-effort-dropped": ["sent in chat_template_kwargs"]},
        ask(chat_template_kwargs={"reasoning_effort": "high", "tone": "curt"}),
        deleting(KWARGS, "reasoning_effort"),
        LEDGER,
    ),
    Play({"effort-switches-thinking": ["off"]}, ask(reasoning_effort="none")),
    Play({"effort-switches-thinking": ["on"]}, ask(reasoning_effort="high"), family=LEDGER),
    Play(
        {"effort-renamed": [PLAIN]},
        ask(chat_template_kwargs={"reasoning_effort": "xhigh"}),
        setting(KWARGS, "reasoning_effort", to="max"),
        LEDGER,
    ),
    Play({"low-effort-switch-set": [PLAIN]}, ask(reasoning_effort="low"), on_body(_move_effort_to_kwargs), LEDGER),
    Play({"thinking-object-read": ["off"]}, ask(thinking={"type": "disabled"})),
    Play({"thinking-object-read": ["on"]}, ask(thinking={"type": "enabled"}), family=LEDGER),
    Play({"reasoning-object-read": ["off"]}, ask(reasoning={"effort": "none"})),
    Play({"reasoning-object-read": ["on"]}, ask(reasoning={"enabled": True}), family=LEDGER),
    Play({"reasoning-object-read": ["sets the effort"]}, ask(reasoning={"effort": "high"}), family=LEDGER),
    Play({"response-format-rendered": [PLAIN]}, ask(response_format=_format(SCHEMA)), _showing_format(SCHEMA), LEDGER),
    Play(
        {"format-written-into-system": [PLAIN]},
        chat(SYSTEM, QUESTION, response_format=_format(SCHEMA)),
        setting("messages", 0, "content", to=f"You pilot boats.\n\n{FORMAT_SECTION}"),
    ),
    Play(
        {"format-written-into-system": [PLAIN], "format-refs-inlined": [PLAIN]},
        chat(QUESTION, response_format=_format(SCHEMA_WITH_REF)),
        setting("messages", to=[said("system", FORMAT_SECTION), QUESTION]),
    ),
    Play(
        {"format-switches-thinking-off": [PLAIN]},
        ask(response_format=_format(SCHEMA)),
        setting(KWARGS, to={"enable_thinking": False}),
        LEDGER,
    ),
]
