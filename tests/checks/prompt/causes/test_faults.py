"""Faults in prompts and counts get exactly their causes, forms and lookalikes."""

import pytest

from faults import caches, calls, controls, defaults, messages, renderers, rendering, tools
from faults.bodies import exchange, tool_call
from faults.play import FOLDER, LEDGER, QWEN, answer_with, deleting, forms_of, on_prompt, replacing, setting, staged
from proxy import CHAT
from route_parity import Checker
from route_parity.checks.prompt import prover
from route_parity.checks.prompt.causes import REWRITES
from support import ask, serving

pytestmark = pytest.mark.engine

PLAYS = [*tools.PLAYS, *messages.PLAYS, *calls.PLAYS, *controls.PLAYS, *rendering.PLAYS]


@pytest.fixture(scope="module")
def qwen(live):
    with staged(live) as stage:
        yield stage


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    options = ("--family-path", FOLDER, "--family", LEDGER, "--release", "1.0.1")
    with serving(*options, cwd=tmp_path_factory.mktemp(LEDGER)) as url, staged(url) as stage:
        yield stage


@pytest.fixture
def stage(request, play):
    return request.getfixturevalue({QWEN: "qwen", LEDGER: "ledger"}[play.family])


@pytest.fixture(scope="module")
def with_default_effort():
    with Checker(**defaults.SERVER) as checker:
        yield checker


def lookalikes(cells):
    return {(cell.release, proof.cause): set(proof.lookalikes) for cell in cells for proof in cell.proofs}


@pytest.fixture
def assert_no_lookalike_is_missed(monkeypatch):
    def check(get_cells):
        declared = lookalikes(get_cells())
        monkeypatch.setattr(prover, "rivals_of", lambda cause: REWRITES)
        assert declared and lookalikes(get_cells()) == declared

    return check


@pytest.mark.parametrize("play", PLAYS, ids=str)
def test_a_fault_gets_exactly_its_causes_and_forms(stage, play):
    cell = stage.check(play.request, play.fault)
    assert (cell.verdict, forms_of(cell)) == ("drift", play.forms)
    if play.fault:
        assert forms_of(stage.check(play.request)) != play.forms


@pytest.mark.parametrize("play", PLAYS, ids=str)
def test_a_faults_lookalikes_are_all_declared(stage, play, assert_no_lookalike_is_missed):
    assert_no_lookalike_is_missed(lambda: [stage.check(play.request, play.fault)])


@pytest.mark.parametrize("play", caches.PLAYS, ids=str)
def test_a_cached_prompt_is_traced_to_the_earlier_request(live, play, assert_no_lookalike_is_missed):
    cell = play.cell(live)
    assert (forms_of(cell), len(cell.evidence.after)) == (play.forms, 1)
    assert_no_lookalike_is_missed(lambda: [play.cell(live)])


@pytest.mark.parametrize("play", defaults.PLAYS, ids=str)
def test_a_default_effort_wins_on_exactly_its_releases(with_default_effort, play, assert_no_lookalike_is_missed):
    found = {cell.release: (cell.verdict, forms_of(cell)) for cell in with_default_effort.check(play.request)}
    assert found == {
        release: ("drift", play.forms) if release in play.releases else ("match", {}) for release in defaults.RELEASES
    }
    assert_no_lookalike_is_missed(lambda: with_default_effort.check(play.request))


def test_an_overridden_effort_gives_the_prompt_of_a_request_without_one(with_default_effort):
    request = defaults.AS_A_FIELD.request
    without = with_default_effort.check({"messages": request["messages"]})
    for cell, plain in zip(with_default_effort.check(request), without, strict=True):
        assert cell.prompt_tokens[0] > cell.prompt_tokens[1] == plain.prompt_tokens[1]
        assert "cannot tell effort-overridden-by-default from reasoning-effort-dropped" in cell.note


def test_the_renderers_library_has_its_own_faults(assert_no_lookalike_is_missed):
    with Checker(**renderers.SERVER) as checker:
        assert [forms_of(*checker.check(play.request)) for play in renderers.PLAYS] == [
            play.forms for play in renderers.PLAYS
        ]
        assert_no_lookalike_is_missed(lambda: [checker.check(play.request)[0] for play in renderers.PLAYS])


@pytest.mark.parametrize("fault", [tools.sort_tools, tools.reverse_tools])
def test_two_tools_cannot_tell_sorting_from_reversing_and_three_can(qwen, fault):
    two, three = (qwen.check(request, fault) for request in (tools.TWO_TOOLS, tools.THREE_TOOLS))
    assert two.causes == ("tools-reordered",)
    assert two.note == "This request cannot tell tools-reordered from tools-sorted or tools-reversed."
    assert (three.note, [proof.lookalikes for proof in three.proofs]) == ("", [()])


def test_faults_combine_with_each_other_and_with_the_engines_own(qwen):
    def fault(call):
        del call.body["messages"][1]["reasoning_content"]
        return rendering.compact_json(call)

    request = tools.NO_DESCRIPTION | exchange(tool_call("{}"), reasoning_content="Look it up.")
    assert qwen.check(request, fault).causes == ("description-default-added", "json-compacted", "reasoning-dropped")


@pytest.mark.parametrize(
    "fault",
    [
        replacing("tide?", "tide!"),
        setting(*tools.FUNCTION, "description", to="Something else."),
        # These look like known causes, and are not quite.
        setting(*tools.FUNCTION, "strict", to=True),
        on_prompt(lambda prompt: prompt.replace('["port"]}}}', '["port"]}, "strict": false}}').replace("high", "low")),
    ],
)
def test_a_fault_that_no_cause_describes_is_unexplained(qwen, fault):
    cell = qwen.check(tools.ONE_TOOL, fault)
    assert (cell.verdict, cell.causes, cell.proofs) == ("drift", ("unexplained",), ())
    assert cell.signature and cell.evidence.edits


def test_no_jinja_dialect_is_blamed_for_a_kwarg_that_transformers_refuses(qwen):
    request = ask(chat_template_kwargs={"tools": [], "enable_thinking": False})
    cell = qwen.check(request, deleting("chat_template_kwargs", "tools"))
    assert (cell.verdict, cell.causes) == ("drift", ("refuses-chat-template-kwargs",))


def test_the_same_text_in_other_tokens_is_drift(qwen):
    def split_in_a_word(call):
        return answer_with(call, *call.prompt().replace("high", "hi\0gh").split("\0"))

    cell = qwen.check(ask(), split_in_a_word)
    assert (cell.verdict, cell.causes, cell.evidence.edits) == ("drift", ("unexplained",), ())
    assert "The text is the same" in cell.note


def test_proving_a_rewrite_asks_the_server_for_nothing_more(qwen):
    cell = qwen.check(exchange(reasoning_content="Look it up."), deleting("messages", 1, "reasoning_content"))
    assert cell.causes == ("reasoning-dropped",)
    assert sorted(call.path for call in qwen.proxy.calls) == ["/generate", CHAT, "/v1/detokenize", "/v1/detokenize"]
