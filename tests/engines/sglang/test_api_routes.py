"""The stream, tokenize, messages and responses routes, on real SGLang releases."""

import pytest
import yaml

import route_parity
from internals import DEFAULT_RELEASES
from proxy import proxy
from route_parity.core.cell import apply_edits
from support import ROOT, TOOL, ask, by_id, write_requests

pytestmark = pytest.mark.engine

OLDEST, *NEWER = DEFAULT_RELEASES
STRICT = "strict-default-added"
FINDINGS = [
    ("messages", "1.0.1", "endings/continue/text", {"prefill-as-user-turn"}),
    ("messages", "1.0.1", "content/shape/two-parts/system", {"system-parts-joined-differently"}),
    ("messages", "1.0.1", "content/shape/blank/system", {"blank-system-dropped"}),
    ("messages", "1.0.1", "tools/choice/named/several", {STRICT, "tool-list-narrowed"}),
    ("messages", "1.0.1", "reasoning/retention/default", {STRICT}),
    (
        "messages",
        "0.5.23",
        "reasoning/retention/default",
        {STRICT, "defer-loading-added", "reasoning-moved-into-content"},
    ),
    ("messages", OLDEST, "reasoning/retention/default", {STRICT, "function-keys-reordered", "reasoning-dropped"}),
    ("messages", OLDEST, "content/parts/empty-between", {"empty-parts-dropped", "parts-joined-differently"}),
    ("responses", "1.0.1", "roles/developer-first", {"developer-labelled"}),
    ("responses", "1.0.1", "reasoning/retention/default", {STRICT}),
    ("responses", "0.5.23", "numbers/arguments/overflow", {"arguments-emptied"}),
    ("responses", "0.5.20", "turns/system/middle", {"system-messages-hoisted"}),
    ("responses", OLDEST, "basic/plain", {"usage-miscounted"}),
    ("responses", OLDEST, "content/shape/one-part/user", {"template-bypassed", "usage-miscounted"}),
]
INEXPRESSIBLE = [
    ("messages", "1.0.1", "roles/developer-first", "`developer` role"),
    ("messages", "1.0.1", "controls/kwargs/enable-thinking-false", "$.chat_template_kwargs"),
    ("messages", "1.0.1", "turns/assistant/last", "not to be continued"),
    ("messages", "1.0.1", "turns/user/twice", "two user messages"),
    ("messages", "1.0.1", "tools/no-parameters", "without `parameters`"),
    ("messages", "1.0.1", "exchange/arguments/cut-off", "not a plain JSON object"),
    ("messages", "1.0.1", "content/name/user", "$.messages[0].name"),
    ("messages", "0.5.20", "tools/strict/true/absent", "before SGLang 0.5.23"),
    ("messages", OLDEST, "turns/system/middle", "before SGLang 0.5.14"),
    ("responses", "1.0.1", "endings/continue/text", "$.continue_final_message"),
    ("responses", "1.0.1", "exchange/flow/text-then-call", "where the assistant's turn"),
    ("responses", "1.0.1", "controls/inert/two-choices", "$.n"),
    ("responses", OLDEST, "tools/one", "$.tools before SGLang 0.5.14"),
    ("tokenize", OLDEST, "basic/plain", "needs SGLang 0.5.12"),
]
AGREED = ["basic/system-turns", "controls/stream/usage", "controls/inert/sampling", "content/replayed/nulls"]


@pytest.fixture(scope="module")
def cells():
    cases = sorted({*AGREED, *(case for _, _, case, _ in FINDINGS + INEXPRESSIBLE)})
    return by_id(
        route_parity.run(families="qwen3", routes="queued,chat,stream,tokenize,messages,responses", cases=cases)
    )


def prompts(cell):
    return cell.evidence.prompt, apply_edits(cell.evidence.prompt, cell.evidence.edits)


@pytest.mark.parametrize("route", ["stream", "tokenize", "messages", "responses"])
def test_ordinary_conversations_match(cells, route):
    releases = DEFAULT_RELEASES if route in ("stream", "messages") else NEWER
    assert {cells[f"qwen3/{release}/{case}/{route}"].verdict for release in releases for case in AGREED} == {"match"}


@pytest.mark.parametrize("route", ["stream", "tokenize"])
def test_the_chat_request_gives_chats_prompt_on_its_other_ways_in(cells, route):
    chat = [
        cell for cell in cells.values() if cell.routes[1] == "chat" and (route, cell.release) != ("tokenize", OLDEST)
    ]
    assert {"match", "drift"} <= {cell.verdict for cell in chat}
    for cell in chat:
        other = cells[f"qwen3/{cell.release}/{cell.case}/{route}"]
        assert (other.verdict, other.causes, other.prompt_tokens) == (cell.verdict, cell.causes, cell.prompt_tokens)


@pytest.mark.parametrize("release", ["0.5.23", "1.0.1"])
@pytest.mark.parametrize("route", ["messages", "responses"])
def test_the_other_apis_still_add_strict_where_chat_has_stopped(cells, route, release):
    assert STRICT not in cells[f"qwen3/{release}/tools/one/chat"].causes
    cell = cells[f"qwen3/{release}/tools/one/{route}"]
    assert STRICT in cell.causes
    assert ['"strict": false' in prompt for prompt in prompts(cell)] == [False, True]


@pytest.mark.parametrize(("route", "release", "case", "causes"), FINDINGS)
def test_findings_have_proven_causes(cells, route, release, case, causes):
    cell = cells[f"qwen3/{release}/{case}/{route}"]
    assert (cell.verdict, set(cell.causes)) == ("drift", causes)


@pytest.mark.parametrize(("route", "release", "case", "why"), INEXPRESSIBLE)
def test_what_an_api_cannot_say_is_unsupported(cells, route, release, case, why):
    cell = cells[f"qwen3/{release}/{case}/{route}"]
    assert cell.verdict == "unsupported"
    assert why in cell.note


def test_every_cell_is_measured_and_explained(cells):
    assert not [cell.id for cell in cells.values() if "unexplained" in cell.causes]
    assert not {cell.verdict for cell in cells.values()} & {"unmeasured", "same-count"}


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    """Families that show what Qwen3 cannot, on the newest release."""
    folder = tmp_path_factory.mktemp("families")
    manifest = yaml.safe_load((ROOT / "templates/gemma-4.yaml").read_text())
    manifest["tokens"]["adds_bos"] = True
    (folder / "adds-bos.yaml").write_text(yaml.safe_dump(manifest))
    report = route_parity.run(
        families=["adds-bos", "qwen3.8", "gpt-oss", "llama-3.1"],
        family_paths=folder,
        releases="1.0.1",
        routes="queued,chat,tokenize,messages,responses",
        cases=["basic/plain", "turns/system/middle", "controls/effort/xhigh", "content/replayed/nulls"],
    )
    return by_id(report)


def test_tokenize_misses_the_second_bos_that_the_model_gets(others):
    chat, tokenize = (others[f"adds-bos/1.0.1/basic/plain/{route}"] for route in ("chat", "tokenize"))
    assert chat.causes == ("double-bos",)
    assert prompts(chat)[1].startswith("<bos><bos>")
    assert tokenize.verdict == "match"
    assert tokenize.prompt_tokens[1] == chat.prompt_tokens[1] - 1


def test_messages_serves_a_late_system_message_as_user_text(others):
    assert others["qwen3.8/1.0.1/turns/system/middle/chat"].verdict == "refused"
    cell = others["qwen3.8/1.0.1/turns/system/middle/messages"]
    assert cell.causes == ("system-message-inlined",)
    assert "<system>The north pier is now closed.</system>" in cell.evidence.prompt


def test_messages_renames_an_effort(others):
    assert others["gpt-oss/1.0.1/controls/effort/xhigh/messages"].causes == ("effort-renamed",)


def test_responses_declines_the_one_family_that_harmony_renders(others):
    cell = others["gpt-oss/1.0.1/basic/plain/responses"]
    assert (cell.verdict, "openai-harmony" in cell.note) == ("unsupported", True)
    assert others["gpt-oss/1.0.1/basic/plain/chat"].verdict == "match"


def test_nulls_are_not_left_out_where_the_template_sees_them(others):
    cell = others["llama-3.1/1.0.1/content/replayed/nulls/messages"]
    assert (cell.verdict, "null or empty fields" in cell.note) == ("unsupported", True)


def test_malformed_requests_are_unsupported_not_errors(live, tmp_path):
    call = {"id": "a", "type": "function", "function": {"name": "tide", "arguments": "{}"}}
    bodies = [
        {"messages": messages}
        for wrong in (7, [7], {"a": []}, [{}], [{"type": []}], "\ud800")
        for messages in (
            [wrong],
            [{"role": wrong, "content": "a"}],
            [{"role": "user", "content": [wrong]}],
            [{"role": "assistant", "tool_calls": wrong}],
            [{"role": "assistant", "tool_calls": [call | {"function": wrong}]}],
            [{"role": "tool", "content": "a", "tool_call_id": [wrong]}],
        )
    ]
    fields = ("tools", "tool_choice", "reasoning_effort", "response_format", "\ud800")
    bodies += [ask(**{field: wrong}) for field in fields for wrong in (7, [7], {"a": []}, [{"type": []}])]
    requests = write_requests(tmp_path / "odd.jsonl", *bodies)
    report = route_parity.run(url=live, routes="queued,messages,responses", requests=requests)
    assert (len(report.cells), set(report.counts)) == (2 * len(bodies), {"unsupported"})


def test_a_live_server_is_asked_for_little_and_to_keep_nothing(live):
    with proxy(live) as server, route_parity.Checker(url=server.url, routes="queued,messages,responses") as checker:
        cells = checker.check(ask(tools=[TOOL], max_tokens=4096, store=True))
    assert [cell.causes for cell in cells] == [(STRICT,)] * 2
    sent = {call.path: call.body for call in server.calls}
    assert sent["/v1/messages"]["max_tokens"] == 1
    assert (sent["/v1/responses"]["max_output_tokens"], sent["/v1/responses"]["store"]) == (16, False)


def test_tokens_from_a_cache_count_towards_the_messages_prompt(live):
    def from_cache(call):
        if call.path == "/v1/messages":
            answer = call.forward()
            answer.body["usage"]["input_tokens"] -= 5
            answer.body["usage"] |= {"cache_read_input_tokens": 3, "cache_creation_input_tokens": 2}
            return answer
        return None

    with proxy(live, from_cache) as server:
        report = route_parity.run(url=server.url, routes="queued,messages", cases="basic/plain")
    assert report.counts == {"match": 1}


@pytest.mark.slow
def test_no_built_in_case_is_unexplained_on_these_routes():
    report = route_parity.run(routes="queued,stream,tokenize,messages,responses")
    assert not [cell.id for cell in report.cells if "unexplained" in cell.causes]
    # SGLang itself breaks these streams off.
    lost = {(cell.family, cell.release, cell.routes[1]) for cell in report.cells if report.status_of(cell.verdict) == 2}
    assert lost == {("glm-5", OLDEST, "stream")}
