"""Which turns' reasoning each route keeps, and the gate on it."""

import pytest

import route_parity
from proxy import Answer, proxy
from route_parity.checks.retention.probes import FIXED_POLICIES, PROBES, Row, breaches, errors, knows_reasoning
from route_parity.runner.retention import survey
from route_parity.runner.settings import Settings
from support import cli

NONE, CYCLE, ALL = (FIXED_POLICIES[name] for name in ("none", "tool-cycle", "all"))


def policies(gate):
    return {(row.family, row.route): row.policy for row in gate.rows}


def row(family="qwen3", route="chat", **fields):
    return Row(family, "1.0.1", route, **fields)


def status(rows, policy):
    return 2 if list(errors(rows, policy)) else 1 if list(breaches(rows, policy)) else 0


def test_no_marker_hides_in_another():
    assert len(ALL) == sum(len(probe.markers) for probe in PROBES)
    for probe in PROBES:
        assert {marker for marker in ALL if marker in probe.request()} == set(probe.markers.values())
    assert NONE < CYCLE < ALL


@pytest.mark.parametrize(
    ("kept", "by_template", "name", "passes"),
    [
        (CYCLE, CYCLE, "tool-cycle = template", {"tool-cycle", "template"}),
        (ALL, CYCLE, "all", {"all"}),
        (NONE, ALL, "none", {"none"}),
        (ALL - CYCLE, ALL - CYCLE, "template", {"template"}),
        (ALL - CYCLE, ALL, "other", set()),
    ],
)
def test_a_route_passes_exactly_the_policies_that_it_is_named_for(kept, by_template, name, passes):
    measured = row(kept=kept, by_template=by_template)
    assert measured.policy == name
    for policy in (*FIXED_POLICIES, "template"):
        assert status([measured], policy) == (policy not in passes)


def test_prose_about_reasoning_does_not_make_a_reasoning_template():
    assert not knows_reasoning("Give your reasoning in plain words. {{ message.content }}")
    assert all(map(knows_reasoning, ["{{ m.reasoning }}", "{{ m['reasoning_content'] }}", "{{ m.thinking }}"]))


def test_exempt_rows_neither_fail_nor_pass_a_route():
    kept = row(kept=ALL, by_template=ALL)
    no_reasoning = row("llama-3.1", kept=NONE, by_template=NONE, reasons=False)
    unsupported = row("gemma-4", unsupported=True, note="too old")
    assert status([kept, no_reasoning, unsupported], "all") == 0
    assert status([no_reasoning], "all") == status([unsupported], "none") == 2
    assert status([no_reasoning], "none") == status([no_reasoning], "template") == 0
    assert status([kept, row(route="messages", unsupported=True)], "all") == 2
    assert status([kept, row("glm-5", note="it timed out")], "all") == 2
    assert status([row(kept=ALL)], "template") == 2


@pytest.mark.engine
def test_the_command_prints_the_table_and_fails_the_route_that_breaks_the_policy(tmp_path):
    families = ["--family", "gemma-4", "--family", "llama-3.1", "--release", "0.5.23"]
    result = cli(
        "retention", *families, "--routes", "queued,chat,messages", "--require-retention", "tool-cycle", cwd=tmp_path
    )
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert lines[1:5] == [
        "gemma-4 queued 0.5.23 u..uCC u..u u.u tool-cycle = template",
        "gemma-4 chat 0.5.23 u..uCC u..u u.u tool-cycle = template",
        "gemma-4 messages 0.5.23 u..u.. u..u u.u none",
        "llama-3.1 queued 0.5.23 u..u.. u..u u.u none = template (the template has no reasoning)",
    ]
    (breach,) = [line for line in lines if line.startswith(("breach", "error"))]
    assert breach.startswith("breach: gemma-4/0.5.23: messages retains reasoning as `none`")
    assert result.returncode == 1


@pytest.mark.engine
@pytest.mark.slow
def test_template_kwargs_change_the_policy():
    settings = Settings(
        families=("qwen3.8",),
        releases=("1.0.1",),
        routes=("queued,responses",),
        template_kwargs={"preserve_thinking": False},
    )
    assert set(policies(survey(settings)).values()) == {"tool-cycle = template"}


@pytest.mark.engine
@pytest.mark.parametrize(("policy", "exit_status"), [("template", 0), ("tool-cycle", 0), ("all", 1), ("none", 1)])
def test_a_run_with_matching_prompts_still_fails_on_its_policy(live, policy, exit_status):
    report = route_parity.run(url=live, cases="basic/plain", require_retention=policy)
    assert (report.counts, report.exit_status) == ({"match": 1}, exit_status)
    assert len(report.failures) == 2 * exit_status


@pytest.mark.engine
def test_a_renderer_option_shows_in_the_policy(live):
    settings = Settings(url=live, routes=("chat,renderers@0.1.7",), renderer_options={"preserve_all_thinking": True})
    assert list(policies(survey(settings)).values()) == ["tool-cycle = template", "all"]


@pytest.mark.engine
def test_no_probe_is_sent_unless_a_policy_is_required(live):
    with proxy(live) as server:
        route_parity.run(url=server.url, cases="basic/plain")
    assert not [call for call in server.calls if b"The chart says" in call.raw]


@pytest.mark.engine
def test_a_route_that_refuses_a_probe_does_not_pass_as_none(live):
    def no_reasoning(call):
        return Answer({"error": "unknown field"}, 400) if call.is_chat("reasoning_content") else None

    with proxy(live, no_reasoning) as server:
        report = route_parity.run(url=server.url, routes="chat,stream", cases="basic/plain", require_retention="none")
    assert (report.counts, report.exit_status) == ({"match": 1}, 2)
    assert "refuses a probe" in report.errors[0]


@pytest.mark.engine
@pytest.mark.parametrize(("drops", "policy"), [(False, "tool-cycle = template"), (True, "none")])
def test_counts_tell_the_policy_where_prompts_are_hidden(live, drops, policy):
    def gateway(call):
        if not call.is_chat():
            return None
        for message in call.body["messages"] if drops else ():
            message.pop("reasoning_content", None)
        return Answer({"choices": [], "usage": call.forward().body["usage"]})

    with proxy(live, gateway) as server:
        by_ids, by_count = (survey(Settings(url=server.url, evidence=each)) for each in ("ids", "count"))
    assert policies(by_ids)["qwen3", "chat"] == "unmeasured"
    assert "--evidence count" in by_ids.errors[0]
    assert (policies(by_count)["qwen3", "chat"], by_count.errors) == (policy, [])


@pytest.mark.engine
def test_sies_queued_route_keeps_none():
    gate = survey(Settings(sie="0.10.1", families=("Qwen3.8-27B-FP8:thinking",), require_retention="template"))
    assert list(policies(gate).values()) == ["none", "all = template"]
    assert (len(gate.breaches), gate.errors) == (1, [])
