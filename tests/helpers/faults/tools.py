"""Faults in the tool list."""

import json
import re

from faults.bodies import tool, tool_with
from faults.play import LEDGER, PLAIN, Play, deleting, on_body, on_prompt, setting
from support import TOOL, ask

FUNCTION = ("tools", 0, "function")
PROPERTIES = (*FUNCTION, "parameters", "properties")
ONE_TOOL = ask(tools=[TOOL])
THREE_TOOLS = ask(tools=[tool(name="tide"), tool(name="wind"), tool(name="depth")])
TWO_TOOLS = ask(tools=[tool(name="tide"), tool(name="depth")])
NO_DESCRIPTION = ask(tools=[{"type": "function", "function": {"name": "tide", "parameters": {"type": "object"}}}])
NO_PARAMETERS = ask(tools=[{"type": "function", "function": {"name": "tide", "description": "Give the tide."}}])

sort_tools = on_body(lambda body: body["tools"].sort(key=lambda each: each["function"]["name"]))
reverse_tools = on_body(lambda body: body["tools"].reverse())


def on_tool_line(spell):
    return on_prompt(lambda prompt: re.sub(r'(?m)^\{"type".*$', lambda line: spell(json.loads(line[0])), prompt))


def _choosing(name):
    return THREE_TOOLS | {"tool_choice": {"type": "function", "function": {"name": name}}}


def _responses_shape(sent):
    function = sent["function"]
    nested = {"name": function["name"], "parameters": function["parameters"], "strict": None, "type": "function"}
    return json.dumps(sent | {"function": nested | {"defer_loading": None, "description": function["description"]}})


def _sort_schema(body):
    function = body["tools"][0]["function"]
    function["parameters"] = json.loads(json.dumps(function["parameters"], sort_keys=True))


def _keep_chosen(body):
    name = body.pop("tool_choice")["function"]["name"]
    body["tools"] = [each for each in body["tools"] if each["function"]["name"] == name]


PLAYS = [
    Play({"tools-dropped": ["in a plain request"]}, ONE_TOOL, deleting("tools")),
    Play({"tools-shown-despite-none": [PLAIN]}, ONE_TOOL | {"tool_choice": "none"}, deleting("tool_choice")),
    Play({"empty-tools-dropped": [PLAIN]}, ask(tools=[]), family=LEDGER),
    Play({"tool-list-narrowed": [PLAIN]}, _choosing("wind")),
    Play({"tool-list-narrowed": ["no tool has that name"]}, _choosing("fog"), on_body(_keep_chosen)),
    Play({"tools-sorted": [PLAIN]}, THREE_TOOLS, sort_tools),
    Play({"tools-reversed": [PLAIN]}, THREE_TOOLS, reverse_tools),
    Play({"tools-reordered": [PLAIN]}, TWO_TOOLS, reverse_tools),
    Play({"unknown-tool-keys-dropped": ['the key "cache_control"']}, ask(tools=[TOOL | {"cache_control": {}}])),
    Play({"unknown-tool-keys-dropped": ["the key #e1c82a"]}, ask(tools=[tool(**{"ask Morag first": True})])),
    Play({"null-tool-keys-dropped": ['the key "strict"']}, ask(tools=[tool(strict=None)])),
    Play({"strict-dropped": ["strict is true"]}, ask(tools=[tool(strict=True)]), deleting(*FUNCTION, "strict")),
    Play({"strict-dropped": ["strict is false"]}, ask(tools=[tool(strict=False)]), deleting(*FUNCTION, "strict")),
    Play(
        {"strict-property-dropped": [PLAIN]},
        ask(tools=[tool_with(port={"type": "string"}, strict={"type": "boolean"})]),
        deleting(*PROPERTIES, "strict"),
    ),
    Play({"description-default-added": ["null"]}, NO_DESCRIPTION),
    Play({"description-default-added": ["empty text"]}, NO_DESCRIPTION, setting(*FUNCTION, "description", to="")),
    Play({"parameters-default-added": ["null"]}, NO_PARAMETERS),
    Play({"parameters-default-added": ["an empty object"]}, NO_PARAMETERS, setting(*FUNCTION, "parameters", to={})),
    Play({"strict-default-added": ["false"]}, ONE_TOOL, setting(*FUNCTION, "strict", to=False)),
    Play({"defer-loading-copied": [PLAIN]}, ask(tools=[TOOL | {"defer_loading": False}])),
    Play(
        {"defer-loading-added": ["beside the function"]},
        ONE_TOOL,
        on_tool_line(lambda sent: json.dumps(sent | {"defer_loading": None})),
    ),
    Play({"tool-type-added": ["beside the function"]}, ask(tools=[{"function": TOOL["function"]}])),
    Play({"tool-keys-reordered": [PLAIN]}, ask(tools=[{"function": TOOL["function"], "type": "function"}])),
    Play(
        {
            "defer-loading-added": ["inside the function"],
            "function-keys-reordered": ["name, parameters, strict, type, defer_loading, description"],
            "strict-default-added": ["null"],
            "tool-type-added": ["inside the function"],
        },
        ONE_TOOL,
        on_tool_line(_responses_shape),
    ),
    Play({"schema-types-renamed": [PLAIN]}, ask(tools=[tool_with(port={"type": "str"})])),
    Play({"schema-integer-as-float": [PLAIN]}, ask(tools=[tool_with(day={"type": "integer", "maximum": 10**25 + 1})])),
    Play({"schema-keywords-dropped": ['the key "minimum"']}, ONE_TOOL, deleting(*PROPERTIES, "day", "minimum")),
    Play(
        {"schema-nulls-dropped": ['the key "default"']},
        ask(tools=[tool_with(port={"type": "string", "default": None}, day={"type": "integer", "default": 1})]),
        deleting(*PROPERTIES, "port", "default"),
    ),
    Play(
        {"schema-nulls-dropped": ["the key #cf724a"]},
        ask(tools=[tool_with(berth={"type": "object", "default": {"skipper": None}})]),
        deleting(*PROPERTIES, "berth", "default", "skipper"),
    ),
    Play({"tool-keys-sorted": ["in schemas"]}, ONE_TOOL, on_body(_sort_schema)),
    Play({"tool-keys-sorted": ["everywhere"]}, ONE_TOOL, on_tool_line(lambda sent: json.dumps(sent, sort_keys=True))),
    Play({"tool-wrapper-removed": [PLAIN]}, ONE_TOOL, on_tool_line(lambda sent: json.dumps(sent["function"]))),
]
