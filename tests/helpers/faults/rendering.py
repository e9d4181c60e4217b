"""Faults in the template engine, the tokenizer and the count."""

import json

from jinja2.sandbox import ImmutableSandboxedEnvironment

from faults.bodies import tool
from faults.play import FOLDER, LEDGER, PLAIN, Play, answer_with, replacing
from faults.tools import ONE_TOOL, on_tool_line
from support import ask

SOURCE = (FOLDER / "ledger.jinja").read_text()
TOKENS = {"bos_token": "<begin>", "eos_token": "<end>"}
SERVER_DEFAULTS = {"tone": "calm", "enable_thinking": True}
ODD_TOOL = ask(tools=[tool(description="Marée <b> & 潮, l'eau")])
FLAGS = ask(chat_template_kwargs={"flags": [True, None]})

compact_json = on_tool_line(lambda sent: json.dumps(sent, separators=(",", ":")))


def _own_jinja(source=SOURCE, tokens=TOKENS, trim=True):
    """A route that renders the ledger itself, and has no clock."""
    template = ImmutableSandboxedEnvironment(trim_blocks=trim, lstrip_blocks=trim).from_string(source)

    def fault(call):
        variables = tokens | SERVER_DEFAULTS | call.body.get("chat_template_kwargs", {})
        return answer_with(call, template.render(variables, messages=call.body["messages"], add_generation_prompt=True))

    return fault


def _miscount(call):
    answer = call.forward()
    answer.body["usage"]["prompt_tokens"] -= 3
    return answer


PLAYS = [
    Play({"json-compacted": [PLAIN]}, ONE_TOOL, compact_json),
    Play({"json-ascii-escaped": [PLAIN]}, ODD_TOOL, on_tool_line(json.dumps)),
    Play({"json-html-escaped": ["<>&"]}, ODD_TOOL, replacing("<b> &", r"\u003cb\u003e \u0026")),
    Play({"scalars-lowercased": ["None as none"]}, FLAGS, replacing("True None", "true none"), LEDGER),
    Play({"scalars-lowercased": ["None as null"]}, FLAGS, replacing("True None", "true null"), LEDGER),
    Play({"block-whitespace-kept": [PLAIN]}, ask(), _own_jinja(trim=False), LEDGER),
    Play({"template-newlines-lost": [PLAIN]}, ask(), _own_jinja(source="".join(SOURCE.splitlines())), LEDGER),
    Play({"clock-missing": [PLAIN]}, ask(chat_template_kwargs={"dated": True}), _own_jinja(), LEDGER),
    Play({"special-tokens-missing": [PLAIN]}, ask(), _own_jinja(tokens={}), LEDGER),
    # `/generate` adds a BOS to the text that it is given.
    Play({"double-bos": [PLAIN]}, ask(), lambda call: call.answer_from(call.prompt()), LEDGER),
    Play({"unicode-normalized": ["NFC"]}, ask("cafe\u0301"), replacing("e\u0301", "é")),
    Play({"unicode-normalized": ["NFKC"]}, ask("4 m²"), replacing("²", "2")),
    Play({"spaces-lost": [PLAIN]}, ask(), replacing(" ", "")),
    Play({"usage-miscounted": ["by -3"]}, ask(), _miscount),
]
