"""SIE 0.10.1's own two routes, from one shared run."""

import pytest

from support import cli, saved

pytestmark = pytest.mark.engine

QWEN, THINKING, OLD_QWEN, GEMMA = "Qwen3.8-27B-FP8", "Qwen3.8-27B-FP8:thinking", "Qwen3.5-4B", "gemma-4-31B-it"
RESERIALIZED = {"function-keys-reordered", "strict-default-added", "defer-loading-added"}
FINDINGS = [
    # Pull request 814
    (QWEN, "tools/one", RESERIALIZED),
    (OLD_QWEN, "tools/one", RESERIALIZED - {"defer-loading-added"}),
    (QWEN, "tools/exchange", RESERIALIZED),
    (QWEN, "tools/strict/true/absent", RESERIALIZED - {"strict-default-added"}),
    (QWEN, "tools/choice/named/several", RESERIALIZED | {"tool-list-narrowed"}),
    (QWEN, "tools/no-description", RESERIALIZED | {"description-default-added"}),
    (QWEN, "roles/developer-first", {"developer-not-folded"}),
    (QWEN, "key-order/cache/properties", RESERIALIZED | {"cache-ignores-key-order"}),
    # What it left open, with thinking and without
    (THINKING, "reasoning/retention/default", RESERIALIZED | {"reasoning-dropped"}),
    (QWEN, "reasoning/spelling/reasoning-content/finished", {"reasoning-dropped"}),
    (GEMMA, "reasoning/spelling/reasoning-content/in-cycle", {"reasoning-dropped"}),
    # Beyond it
    (GEMMA, "tools/choice/required/one", {"refuses-tool-choice"}),
    (QWEN, "content/shape/two-parts/tool", {"result-parts-joined-differently"}),
    (GEMMA, "content/parts/padded", {"parts-not-joined"}),
    (QWEN, "turns/assistant/last", {"trailing-assistant-as-user"}),
    (QWEN, "exchange/arguments/cut-off", {"refuses-malformed-arguments"}),
    (QWEN, "exchange/ids/absent", {"refuses-missing-result-id"}),
    (OLD_QWEN, "controls/response-format/references", {"format-refs-inlined"}),
]
AGREED = [
    (QWEN, "tools/choice/none/several"),
    (QWEN, "controls/kwargs/enable-thinking-true"),
    (OLD_QWEN, "controls/response-format/strict"),
    (GEMMA, "tools/one"),
]
REFUSED = [(QWEN, "turns/system/alone"), (QWEN, "controls/effort/high")]


def run(folder, wanted, *options):
    cases = [word for family, case, *_ in wanted for word in ("--case", f"{family}/*/{case}")]
    result = cli("run", "--sie", "0.10.1", *cases, *options, "--out", folder, cwd=folder)
    assert result.returncode == 1, result.stdout + result.stderr
    return saved(folder)


def cell(report, family, case):
    (found,) = (each for each in report["cells"] if (each["family"], each["case"]) == (family, case))
    return found


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return run(tmp_path_factory.mktemp("sie"), [*FINDINGS, *AGREED, *REFUSED])


@pytest.mark.parametrize(("family", "case", "causes"), FINDINGS)
def test_finding_has_its_proven_causes(report, family, case, causes):
    found = cell(report, family, case)
    assert (found["verdict"], set(found["causes"])) == ("drift", causes)


@pytest.mark.parametrize(("family", "case"), AGREED)
def test_routes_agree(report, family, case):
    assert cell(report, family, case)["verdict"] == "match"


def test_a_tool_costs_more_on_the_single_server_route_and_most_on_0_5_20(report):
    old, new = (cell(report, family, "tools/one") for family in (OLD_QWEN, QWEN))
    assert (old["release"], new["release"]) == ("0.5.10.post1", "0.5.20")
    added = [each["prompt_tokens"][1] - each["prompt_tokens"][0] for each in (old, new)]
    assert 0 < added[0] < added[1]


def test_the_worker_drops_every_turns_reasoning(report):
    evidence = cell(report, THINKING, "reasoning/retention/default")["evidence"]
    only_chat = "".join(text for _, _, text in evidence["edits"])
    for marker in ("First", "Second", "Third", "Fourth"):
        assert f"{marker} thought" in only_chat
        assert f"{marker} thought" not in evidence["prompt"]


def test_the_profile_decides_on_thinking(report):
    assert cell(report, THINKING, "reasoning/retention/default")["evidence"]["prompt"].endswith("<think>\n")
    assert cell(report, QWEN, "tools/one")["evidence"]["prompt"].endswith("</think>\n\n")


def test_errors_that_sie_hides_are_shown(report):
    both = cell(report, QWEN, "turns/system/alone")
    assert both["verdict"] == "refused"
    assert all("No user query found" in message for message in both["evidence"]["refusals"])
    assert "Unexpected message role" in cell(report, QWEN, "roles/developer-first")["evidence"]["refusals"][1]


def test_the_modelled_gateway_is_labelled(report):
    assert any("gateway is modelled" in label for label in report["run"]["labels"])
    outside = cell(report, QWEN, "controls/effort/high")
    assert outside["verdict"] == "refused"
    assert "modelled gateway" in outside["evidence"]["refusals"][0]


def test_the_worker_renders_with_its_bundles_transformers(report):
    environments = report["run"]["environments"]
    for release in ("0.5.10.post1", "0.5.20"):
        assert environments[f"SIE on {release}"]["transformers"] == environments[release]["transformers"]


def test_the_built_in_queued_route_differs_from_the_worker_as_documented(tmp_path):
    differences = {
        "tools/exchange": set(),
        "roles/developer-first": set(),
        "content/shape/two-parts/tool": set(),
        "reasoning/spelling/reasoning-content/in-cycle": {"reasoning-dropped"},
        "controls/response-format/json-schema": {"format-written-into-system"},
        "controls/kwargs/enable-thinking-true": {"thinking-switch-overridden"},
        "exchange/arguments/cut-off": {"arguments-default-added"},
        "controls/effort/low": {"refuses-reasoning-effort"},
    }
    found = run(tmp_path, [("qwen3.8", case) for case in differences], "--routes", "template,queued")
    assert {each["case"]: set(each["causes"]) for each in found["cells"]} == differences
    assert {each["verdict"] for each in found["cells"]} == {"match", "drift"}


@pytest.mark.slow
@pytest.mark.parametrize("routes", ["queued,chat", "template,queued"])
def test_every_cell_of_the_whole_catalog_is_measured_and_explained(tmp_path, routes):
    cells = run(tmp_path, [], "--routes", routes)["cells"]
    assert len({each["family"] for each in cells}) == 23
    unclear = (each for each in cells if each["verdict"] == "unmeasured" or "unexplained" in each["causes"])
    assert [each["id"] for each in unclear] == []


@pytest.mark.slow
def test_another_release_and_the_as_sent_hook(tmp_path):
    options = ["--family", "qwen3.8", "--release", "1.0.1", "--case", "tools/no-*", "--case", "roles/developer-*"]
    assert cli("run", "--sie", "0.10.1", *options, cwd=tmp_path).returncode == 1
    assert cli("run", "--sie", "0.10.1", *options, "--fix", "as-sent", cwd=tmp_path).returncode == 0


@pytest.mark.slow
def test_the_oldest_sie_has_the_same_drift(tmp_path):
    cli("run", "--sie", "0.8.3", "--family", "qwen3.8", "--case", "tools/one", "--out", tmp_path, cwd=tmp_path)
    assert set(saved(tmp_path)["cells"][0]["causes"]) == RESERIALIZED
