"""What the four default releases really do, read from the real engines."""

import pytest

import route_parity
from route_parity.core.cell import apply_edits
from support import SMOLLM2, by_id

pytestmark = pytest.mark.engine

RELEASES = ("0.5.10.post1", "0.5.20", "0.5.23", "1.0.1")
OLD, CACHED, MIDDLE, NEW = RELEASES

# A family and a case, the cause that it shows, and the releases that have it.
TABLE = [
    ("qwen3.8", "tools/one", "function-keys-reordered", (OLD, CACHED)),
    ("qwen3.8", "tools/one", "strict-default-added", (OLD, CACHED)),
    ("qwen3.8", "tools/one", "defer-loading-added", (CACHED, MIDDLE)),
    ("qwen3.8", "tools/no-description", "description-default-added", RELEASES),
    ("qwen3.8", "tools/no-parameters", "parameters-default-added", RELEASES),
    ("qwen3.8", "tools/unknown-keys/function", "unknown-tool-keys-dropped", RELEASES),
    ("qwen3.8", "tools/choice/named/several", "tool-list-narrowed", RELEASES),
    ("qwen3.8", "roles/developer-first", "developer-not-folded", RELEASES),
    ("qwen3.8", "key-order/cache/properties", "cache-ignores-key-order", (CACHED,)),
    ("qwen3.8", "turns/assistant/last", "trailing-assistant-as-user", RELEASES),
    ("qwen3.8", "numbers/arguments/thirty-digits", "big-integer-as-float", RELEASES),
    ("qwen3.8", "exchange/arguments/empty-string", "refuses-empty-arguments", RELEASES),
    ("qwen3.8", "endings/continue/text", "prefill-after-generation-prompt", RELEASES),
    ("qwen3.8", "controls/effort/none", "effort-switches-thinking", RELEASES),
    ("qwen3.8", "content/shape/two-parts/tool", "result-parts-joined-differently", (CACHED, MIDDLE, NEW)),
    ("qwen3.8", "reasoning/spelling/reasoning/in-cycle", "reasoning-field-renamed", (NEW,)),
]
OTHERS = ["qwen3.8/*/basic/plain", "qwen3.8/*/media/image-streamed"] + [
    f"{family}/{release}/{case}"
    for family in ("glm-5.3", "gemma-4")
    for release in (OLD, CACHED)
    for case in ("tools/one", "tools/no-description", "roles/developer-first")
]


@pytest.fixture(scope="module")
def cells():
    report = route_parity.run(cases=[f"{family}/*/{case}" for family, case, *_ in TABLE] + OTHERS)
    return by_id(report)


def other_prompt(cell):
    return apply_edits(cell.evidence.prompt, cell.evidence.edits)


@pytest.mark.parametrize(("family", "case", "cause", "releases"), TABLE)
def test_each_drift_is_on_exactly_its_releases(cells, family, case, cause, releases):
    assert tuple(each for each in RELEASES if cause in cells[f"{family}/{each}/{case}"].causes) == releases


def test_everything_is_measured_and_explained(cells):
    assert not [cell.id for cell in cells.values() if "unexplained" in cell.causes or cell.verdict == "unmeasured"]
    assert [cells[f"qwen3.8/{release}/basic/plain"].verdict for release in RELEASES] == ["match"] * 4


def test_a_tool_costs_extra_tokens_and_each_cause_has_its_share(cells):
    assert [cells[f"qwen3.8/{release}/tools/one"].token_delta for release in RELEASES] == [4, 12, 8, 0]
    cell = cells["qwen3.8/0.5.20/tools/one"]
    assert {proof.cause: (proof.paths, proof.tokens) for proof in cell.proofs} == {
        "strict-default-added": (("$.tools[0].function.strict",), 4),
        "defer-loading-added": (("$.tools[0].defer_loading",), 8),
        "function-keys-reordered": (("$.tools[0].function",), 0),
    }
    assert '"strict": false}, "defer_loading": null}' in other_prompt(cell)
    assert cell.stand_in


def test_glm_drifts_in_order_alone_at_an_equal_count(cells):
    cell = cells["glm-5.3/0.5.20/tools/one"]
    assert (cell.verdict, cell.causes, cell.token_delta) == ("drift", ("function-keys-reordered",), 0)


def test_gemma_keeps_an_ordinary_tool_but_prints_none_for_no_description(cells):
    assert cells["gemma-4/0.5.20/tools/one"].verdict == "match"
    cell = cells["gemma-4/0.5.20/tools/no-description"]
    assert "None" in other_prompt(cell) and "None" not in cell.evidence.prompt


def test_a_developer_message_is_refused_by_qwen_and_lost_by_glm(cells):
    assert cells["qwen3.8/1.0.1/roles/developer-first"].evidence.refusals[1].startswith("HTTP 400")
    lost = cells["glm-5.3/0.5.20/roles/developer-first"]
    assert lost.causes == ("developer-not-folded",)
    assert "<|system|>" in lost.evidence.prompt and lost.token_delta < 0


def test_a_prefill_lands_inside_an_open_think_block(cells):
    prompt = other_prompt(cells["qwen3.8/1.0.1/endings/continue/text"])
    assert prompt.rfind("<think>") > prompt.rfind("</think>")


def test_the_cached_cell_carries_the_request_that_it_needs(cells):
    assert [len(cells[f"qwen3.8/{each}/key-order/cache/properties"].evidence.after) for each in RELEASES[:3]] == [
        0,
        1,
        0,
    ]


def test_what_cannot_be_served_is_unsupported(cells):
    assert "needs SGLang" in cells["gemma-4/0.5.10.post1/tools/one"].note
    assert cells["gemma-4/0.5.10.post1/tools/one"].verdict == "unsupported"
    assert cells["qwen3.8/1.0.1/media/image-streamed"].verdict == "unsupported"


def test_two_releases_as_routes_show_what_an_upgrade_changes():
    report = route_parity.run(
        families="qwen3",
        routes="chat@0.5.23,chat@1.0.1",
        cases=["tools/one", "tools/no-description", "basic/plain"],
    )
    cells = by_id(report)
    assert cells["qwen3/1.0.1/basic/plain"].verdict == "match"
    # Both add a null description, so that is no part of the upgrade.
    for case in ("tools/one", "tools/no-description"):
        assert [(each.cause, each.tokens) for each in cells[f"qwen3/1.0.1/{case}"].proofs] == [
            ("defer-loading-added", -8)
        ]


def test_a_hub_model_gives_true_counts_and_takes_server_flags():
    report = route_parity.run(
        models=SMOLLM2,
        releases="1.0.1",
        cases="basic/plain",
        server_args="--tool-call-parser qwen --api-key hush-hush",
    )
    (cell,) = report.cells
    assert (cell.id, cell.verdict, cell.stand_in) == (
        "SmolLM2-135M-Instruct/1.0.1/basic/plain",
        "match",
        False,
    )
    assert report.run.families["SmolLM2-135M-Instruct"].server_args == ("--tool-call-parser", "qwen")
    assert "hush-hush" not in repr(report.run)


@pytest.mark.slow
def test_every_family_explains_all_its_drift():
    report = route_parity.run(families="all")
    assert len(report.run.scope.families) >= 20
    assert not [cell.id for cell in report.cells if "unexplained" in cell.causes or cell.verdict == "unmeasured"]


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.5.10", "0.5.13", "0.5.17", "0.5.21", "latest"])
def test_other_releases_work_from_their_own_metadata(release):
    report = route_parity.run(
        families=["qwen3", "qwen3.8"], releases=release, cases=["basic/plain", "tools/no-description"]
    )
    assert [cell.verdict for cell in report.cells] == ["match", "drift"] * 2
    assert "unexplained" not in report.causes
