"""Faults in roles and content."""

import json

from faults.bodies import ANSWER, FOLLOW_UP, QUESTION, RESULT, SYSTEM, answered, chat, exchange, parts, said, tool_call
from faults.play import LEDGER, PLAIN, Play, answer_with, deleting, replacing, sending, setting
from support import ask

FIRST, SECOND = ("messages", 0), ("messages", 1)
DEVELOPER = chat(said("developer", "Be brief."), QUESTION)
LATE_SYSTEM = chat(SYSTEM, QUESTION, ANSWER, said("system", "Fog."), FOLLOW_UP)
TWO_PARTS = parts("High", "tide?")
RESULT_IN_PARTS = exchange(result=RESULT | {"content": parts("06:10", "18:40")})
THOUGHT = "Look it up."
PREFILL = chat(QUESTION, said("assistant", "At"), continue_final_message=True)


def _as_role_lines(call):
    shown = [{"text": part["text"], "type": "input_text"} for part in call.body["messages"][0]["content"]]
    return answer_with(call, f"user: {shown}\n")


ROLES = [
    Play({"role-lowercased": [PLAIN]}, chat(said("System", "Be brief."), QUESTION)),
    Play({"developer-not-folded": [PLAIN]}, DEVELOPER, family=LEDGER),
    # Qwen3's template leaves out a role that it does not know.
    Play({"developer-not-folded": [PLAIN]}, DEVELOPER),
    Play({"developer-dropped": [PLAIN]}, DEVELOPER, deleting(*FIRST), LEDGER),
    Play(
        {"developer-labelled": [PLAIN]},
        DEVELOPER,
        setting(*FIRST, to=said("system", "Developer instructions:\nBe brief.")),
    ),
    Play({"blank-system-dropped": [PLAIN]}, chat(said("system", " \n"), QUESTION), deleting(*FIRST)),
    Play({"empty-messages-dropped": ['role is "system"']}, chat(said("system", ""), QUESTION), deleting(*FIRST)),
    Play({"empty-messages-dropped": ['role is "assistant"']}, answered(""), deleting(*SECOND)),
    Play(
        {"system-messages-hoisted": ['joined with "\\n\\n"']},
        LATE_SYSTEM,
        sending(chat(said("system", "You pilot boats.\n\nFog."), QUESTION, ANSWER, FOLLOW_UP)),
    ),
    Play(
        {"system-message-inlined": ["as a user message of its own"]},
        LATE_SYSTEM,
        setting("messages", 3, to=said("user", "<system>Fog.</system>")),
    ),
    Play(
        {"system-message-inlined": ["appended to a user message"]},
        chat(QUESTION, said("system", "Fog.")),
        sending(ask("High tide?\n\n<system>Fog.</system>")),
    ),
    Play(
        {"same-role-messages-merged": ['joined with "\\n"']},
        chat(QUESTION, FOLLOW_UP),
        sending(ask("High tide?\nAnd low tide?")),
    ),
]

ENDINGS = [
    Play({"trailing-assistant-as-user": [PLAIN]}, chat(QUESTION, ANSWER)),
    Play(
        {"trailing-assistant-as-user": [PLAIN, 'loses the key "tool_calls"']},
        chat(QUESTION, ANSWER | {"tool_calls": [tool_call()]}),
    ),
    Play({"prefill-after-generation-prompt": [PLAIN]}, PREFILL),
    Play(
        {"prefill-after-generation-prompt": [PLAIN], "prefill-encoded-apart": [PLAIN]},
        chat(QUESTION, said("assistant", "\n\nAt"), continue_final_message=True),
    ),
    Play({"prefill-as-user-turn": [PLAIN]}, PREFILL, sending(chat(QUESTION, said("user", "At")))),
    Play(
        {"continuation-ignored": ['the last role is "user" and its content other text']},
        ask(continue_final_message=True),
    ),
    Play({"generation-prompt-dropped": [PLAIN]}, ask(), replacing("<|im_start|>assistant\n", "")),
]

CONTENT = [
    Play({"parts-joined-differently": ['joined with " "']}, ask(TWO_PARTS)),
    Play(
        {"parts-joined-differently": ['joined with "\\n"']},
        ask(TWO_PARTS),
        setting(*FIRST, "content", to="High\ntide?"),
    ),
    Play({"result-parts-joined-differently": ['joined with " "']}, RESULT_IN_PARTS),
    Play(
        {"system-parts-joined-differently": ['joined with "\\n"'], "parts-joined-differently": ['joined with " "']},
        chat(said("system", parts("Be", "brief.")), said("user", TWO_PARTS)),
        setting(*FIRST, "content", to="Be\nbrief."),
    ),
    Play(
        {"empty-parts-dropped": [PLAIN], "parts-joined-differently": ['joined with " "']},
        ask(parts("High", "", "tide?")),
        deleting(*FIRST, "content", 1),
    ),
    Play({"parts-not-joined": [PLAIN]}, ask(TWO_PARTS), setting(*FIRST, "content", to=json.dumps(TWO_PARTS)), LEDGER),
    Play(
        {"result-parts-not-joined": [PLAIN]},
        RESULT_IN_PARTS,
        replacing("06:10 18:40", json.dumps(parts("06:10", "18:40"))),
        LEDGER,
    ),
    Play(
        {"content-wrapped-in-parts": ['role is "tool"']},
        exchange(),
        replacing("06:10", json.dumps(parts("06:10"))),
        LEDGER,
    ),
    Play(
        {"other-parts-dropped": ["[an object with type other text]"]},
        ask([*parts("High tide?"), {"type": "chart", "sheet": 4}]),
        deleting(*FIRST, "content", 1),
    ),
    Play(
        {"other-parts-dropped": ['[an object with type "input_text"] becomes plain text']},
        ask([{"type": "input_text", "text": "High tide?"}]),
        setting(*FIRST, "content", to="High tide?"),
    ),
    Play({"template-bypassed": [PLAIN]}, ask(TWO_PARTS), _as_role_lines),
    Play({"null-content-kept": ["as the word None"]}, exchange(), setting(*SECOND, "content", to="None")),
    Play({"null-content-kept": ["as null"]}, exchange(), replacing("}\n<end>", "}\nnull<end>"), LEDGER),
    Play({"empty-content-nulled": [PLAIN]}, answered(""), replacing("]\n<end>", "]\nnull<end>"), LEDGER),
    Play(
        {"content-trimmed": ['at the end where role is "user"', 'at the start where role is "user"']},
        ask("  padded  "),
        setting(*FIRST, "content", to="padded"),
    ),
]

FIELDS = [
    Play({"unknown-message-keys-dropped": ['the key "thinking"']}, answered(thinking=THOUGHT), family=LEDGER),
    Play({"unknown-message-keys-dropped": ['the key "name"']}, chat(QUESTION | {"name": "Morag"}), family=LEDGER),
    Play({"name-dropped": [PLAIN]}, answered(name="pilot"), deleting(*SECOND, "name"), LEDGER),
    Play({"null-message-keys-dropped": ['the key "tool_call_id"']}, answered(tool_call_id=None), family=LEDGER),
    Play(
        {"reasoning-dropped": ['the key "reasoning_content"']},
        exchange(reasoning_content=THOUGHT),
        deleting(*SECOND, "reasoning_content"),
    ),
    Play({"reasoning-field-renamed": [PLAIN]}, exchange(reasoning=THOUGHT)),
    Play(
        {"reasoning-content-renamed": ["as thinking"]},
        answered(reasoning_content=THOUGHT),
        replacing("At six.", f'thinking: "{THOUGHT}"\nAt six.'),
        LEDGER,
    ),
    Play({"thinking-parts-as-reasoning": [PLAIN]}, exchange(content=[{"type": "thinking", "thinking": THOUGHT}])),
    Play(
        {"reasoning-moved-into-content": ["in think tags, then a space"]},
        answered(reasoning_content=THOUGHT),
        sending(answered(f"<think>{THOUGHT}\n</think> At six.")),
        LEDGER,
    ),
]

PLAYS = [*ROLES, *ENDINGS, *CONTENT, *FIELDS]
