"""Faults that other serving stacks have had, played by a proxy in front of a real engine."""

import json
import re
from pathlib import Path

import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment

from proxy import CHAT, Answer, proxy
from route_parity import Checker
from route_parity.analysis.causes import CATALOG
from support import ROOT, TOOL, ask, serving

DESCRIBED = {"type": "function", "function": TOOL["function"] | {"description": "Marée <b> & 潮"}}
OTHER_TOOL = {"type": "function", "function": TOOL["function"] | {"name": "depth"}}
CALL = {
    "id": "call_1",
    "type": "function",
    "function": {"name": "tide", "arguments": '{"port": "Oban", "day": 2.0}'},
}
EXCHANGE = {
    "messages": [
        {"role": "system", "content": "You pilot boats."},
        {"role": "user", "content": "High tide?"},
        {"role": "assistant", "content": None, "reasoning_content": "Look it up.", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "call_1", "content": "06:10"},
    ],
    "tools": [TOOL],
}
LATE_SYSTEM = {
    "messages": [{"role": role, "content": f"As {role}."} for role in ("system", "user", "assistant", "system", "user")]
}


@pytest.fixture(scope="module")
def played(live):
    """Check one request through a proxy that plays one fault on the chat route."""
    current = []
    with (
        proxy(live, lambda call: current[0](call) if current and call.is_chat() else None) as server,
        Checker(url=server.url) as checker,
    ):

        def play(request, fault):
            current[:] = [fault]
            server.calls.clear()
            (cell,) = checker.check(request)
            return cell

        play.calls = server.calls
        checker.check(ask())
        yield play


def on_body(change):
    def fault(call):
        change(call.body)

    return fault


def on_prompt(change):
    return lambda call: call.answer_from(change(call.prompt()))


def on_tool_line(spell):
    return on_prompt(lambda prompt: re.sub(r'(?m)^\{"type".*$', lambda line: spell(json.loads(line[0])), prompt))


def on_function(change):
    return on_body(lambda body: change(body["tools"][0]["function"]))


def on_arguments(spell):
    def change(body):
        function = body["messages"][2]["tool_calls"][0]["function"]
        function["arguments"] = spell(json.loads(function["arguments"]))

    return on_body(change)


def hoist(body):
    late = body["messages"].pop(3)
    body["messages"][0]["content"] += "\n\n" + late["content"]


def responses_shape(tool):
    function = tool["function"]
    nested = {
        "name": function["name"],
        "parameters": function["parameters"],
        "strict": None,
        "type": "function",
    }
    return json.dumps(tool | {"function": nested | {"defer_loading": None, "description": function["description"]}})


def miscount(call):
    answer = call.forward()
    answer.body["usage"]["prompt_tokens"] -= 3
    return answer


FAULTS = {
    "tools-dropped": (ask(tools=[TOOL]), on_body(lambda body: body.pop("tools"))),
    "tools-shown-despite-none": (
        ask(tools=[TOOL], tool_choice="none"),
        on_body(lambda body: body.pop("tool_choice")),
    ),
    "tools-sorted": (ask(tools=[TOOL, OTHER_TOOL]), on_body(lambda body: body["tools"].reverse())),
    "tool-wrapper-removed": (ask(tools=[TOOL]), on_tool_line(lambda tool: json.dumps(tool["function"]))),
    "tool-keys-sorted": (ask(tools=[TOOL]), on_tool_line(lambda tool: json.dumps(tool, sort_keys=True))),
    "schema-keywords-dropped": (
        ask(tools=[TOOL]),
        on_function(lambda f: f["parameters"]["properties"]["day"].pop("minimum")),
    ),
    "defer-loading-added function-keys-reordered strict-default-added tool-type-added": (
        ask(tools=[TOOL]),
        on_tool_line(responses_shape),
    ),
    "json-compacted": (ask(tools=[TOOL]), on_tool_line(lambda tool: json.dumps(tool, separators=(",", ":")))),
    "json-ascii-escaped": (ask(tools=[DESCRIBED]), on_tool_line(json.dumps)),
    "json-html-escaped": (
        ask(tools=[DESCRIBED]),
        on_prompt(lambda prompt: prompt.replace("<b> &", r"\u003cb\u003e \u0026")),
    ),
    "argument-keys-sorted": (EXCHANGE, on_arguments(lambda arguments: json.dumps(arguments, sort_keys=True))),
    "whole-float-as-integer": (EXCHANGE, on_arguments(lambda arguments: json.dumps(arguments | {"day": 2}))),
    "arguments-respelled": (
        EXCHANGE,
        on_prompt(lambda prompt: prompt.replace('"port": "Oban", "day": ', '"port":"Oban","day":')),
    ),
    "null-content-kept": (EXCHANGE, on_body(lambda body: body["messages"][2].update(content="None"))),
    "reasoning-dropped": (EXCHANGE, on_body(lambda body: body["messages"][2].pop("reasoning_content"))),
    "system-messages-hoisted": (LATE_SYSTEM, on_body(hoist)),
    "content-trimmed": (
        ask("  padded  "),
        on_body(lambda body: body["messages"][0].update(content="padded")),
    ),
    "template-kwargs-dropped": (
        ask(chat_template_kwargs={"enable_thinking": False}),
        on_body(lambda body: body.pop("chat_template_kwargs")),
    ),
    "generation-prompt-dropped": (
        ask(),
        on_prompt(lambda prompt: prompt.removesuffix("<|im_start|>assistant\n")),
    ),
    "spaces-lost": (ask(), on_prompt(lambda prompt: prompt.replace(" ", ""))),
    "unicode-normalized": (ask("cafe\u0301"), on_prompt(lambda prompt: prompt.replace("e\u0301", "é"))),
    "usage-miscounted": (ask(), miscount),
    "refuses-response-format": (
        ask(response_format={"type": "json_object"}),
        lambda call: Answer({"error": "no"}, 400) if "response_format" in call.body else None,
    ),
}


@pytest.mark.parametrize("causes", FAULTS)
def test_a_played_fault_gets_exactly_its_causes(played, causes):
    request, fault = FAULTS[causes]
    assert played(request, lambda call: None).verdict == "match"
    cell = played(request, fault)
    assert (cell.verdict, cell.causes) == ("drift", tuple(causes.split()))


def test_faults_combine_with_each_other_and_with_the_engines_own(played):
    def fault(call):
        del call.body["messages"][2]["reasoning_content"]
        return on_tool_line(lambda tool: json.dumps(tool, separators=(",", ":")))(call)

    nameless = {"type": "function", "function": {"name": "tide", "parameters": {"type": "object"}}}
    request = EXCHANGE | {
        "tools": [nameless],
        "messages": json.loads(
            json.dumps(EXCHANGE["messages"]).replace(json.dumps(CALL["function"]["arguments"]), '"{}"')
        ),
    }
    assert played(request, fault).causes == (
        "description-default-added",
        "json-compacted",
        "reasoning-dropped",
    )


@pytest.mark.parametrize(
    "fault",
    [
        on_prompt(lambda prompt: prompt.replace("tide?", "tide!")),
        on_function(lambda function: function.update(description="Something else.")),
        # These look like known causes, and are not quite.
        on_function(lambda function: function.update(strict=True)),
        on_prompt(lambda prompt: prompt.replace('["port"]}}}', '["port"]}, "strict": false}}').replace("high", "low")),
        lambda call: Answer({"error": "no"}, 400) if "high" in call.body["messages"][0]["content"] else None,
    ],
)
def test_a_fault_that_no_cause_describes_is_unexplained(played, fault):
    cell = played(ask(tools=[TOOL]), fault)
    assert (cell.verdict, cell.causes, cell.proofs) == ("drift", ("unexplained",), ())
    assert cell.signature and (cell.evidence.edits or cell.evidence.refusals[1])


def test_the_same_text_in_other_tokens_is_drift(played):
    def split_in_a_word(call):
        letters = call.upstream.post(
            "/v1/tokenize", json={"prompt": call.prompt().replace("high", "hi\0gh").split("\0")}
        )
        ids = [each for piece in letters.json()["tokens"] for each in piece]
        return Answer({"sglext": {"input_ids": ids}, "usage": {"prompt_tokens": len(ids)}})

    cell = played(ask(), split_in_a_word)
    assert (cell.verdict, cell.causes, cell.evidence.edits) == ("drift", ("unexplained",), ())
    assert "The text is the same" in cell.note


def test_proving_a_rewrite_asks_the_server_for_nothing_more(played):
    cell = played(EXCHANGE, FAULTS["reasoning-dropped"][1])
    assert cell.causes == ("reasoning-dropped",)
    assert sorted(call.path for call in played.calls) == [
        "/generate",
        CHAT,
        "/v1/detokenize",
        "/v1/detokenize",
    ]


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    with serving("--family", "llama-3.2", "--release", "1.0.1", cwd=tmp_path_factory.mktemp("llama")) as url:
        yield url


def rendered_by(call, edit=str, **settings):
    """A route with its own Jinja engine, and the engine's template."""
    served = call.upstream.get("/server_info").json()["internal_states"][0]["route_parity"]
    source = edit((Path(served["folder"]) / "chat_template.jinja").read_text())
    environment = ImmutableSandboxedEnvironment(**{"trim_blocks": True, "lstrip_blocks": True} | settings)
    # `/generate` adds the BOS.
    return call.answer_from(environment.from_string(source).render(call.body, add_generation_prompt=True, bos_token=""))


@pytest.mark.parametrize(
    ("causes", "fault"),
    [
        ("double-bos", on_prompt(str)),
        ("clock-missing", rendered_by),
        (
            "arguments-not-parsed",
            on_prompt(
                lambda prompt: prompt.removeprefix("<|begin_of_text|>").replace(
                    CALL["function"]["arguments"], json.dumps(CALL["function"]["arguments"])
                )
            ),
        ),
    ],
)
def test_faults_that_need_a_bos_or_a_date(llama, causes, fault):
    request = {"messages": EXCHANGE["messages"]} if "arguments" in causes else ask()
    with (
        proxy(llama, lambda call: fault(call) if call.is_chat() else None) as server,
        Checker(url=server.url) as checker,
    ):
        assert checker.check(request)[0].causes == (causes,)


def test_the_manual_lists_every_cause():
    listed = re.findall(r"(?m)^\| `([\w-]+)` \| (.*) \|$", (ROOT / "docs/causes.md").read_text())
    assert dict(listed) == {name: cause.explanation for name, cause in CATALOG.items()}
