"""The pytest plugin, in a pytest of its own."""

import json
import re
import subprocess
import sys

import pytest

import route_parity
from proxy import proxy
from route_parity.gate.accept import accept
from support import ask

KNOWN = "known: [{cause: description-default-added, families: qwen3, releases: 1.0.1, reason: upstream}]"
OWN_TESTS = """
def test_agrees(assert_parity):
    assert_parity({"messages": [{"role": "user", "content": "Hi"}]})

def test_drifts(assert_parity):
    assert_parity({"messages": [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": "Hi"}]})

def test_refused(assert_parity):
    assert_parity({"messages": []})
"""


def run_pytest(folder, *flags):
    command = [sys.executable, "-m", "pytest", "-rA", *flags]
    output = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout
    return output, dict(pair[::-1] for pair in re.findall(r"(?m)^(PASSED|FAILED|XFAIL|ERROR) \S*::(\S+)", output))


@pytest.fixture
def gateway(live, tmp_path):
    with proxy(live) as server:
        cases = "[basic/plain, tools/no-description, tools/no-parameters, media/image-streamed]"
        (tmp_path / "route-parity.yaml").write_text(f"url: {server.url}\ncases: {cases}\nknown: known.yaml")
        (tmp_path / "known.yaml").write_text(KNOWN)
        yield server


def test_it_is_inert_until_asked_for(tmp_path):
    (tmp_path / "route-parity.yaml").write_text("not: valid: at all")
    (tmp_path / "test_own.py").write_text(
        "import sys\ndef test_own():\n"
        "    assert [m for m in sys.modules if m.startswith('route_parity.')] == ['route_parity.pytest_plugin']"
    )
    assert run_pytest(tmp_path)[1] == {"test_own": "PASSED"}


@pytest.mark.engine
@pytest.mark.parametrize("workers", [[], ["-n", "2"]])
def test_each_cell_is_a_test_and_is_measured_once(gateway, tmp_path, workers):
    output, results = run_pytest(tmp_path, "--route-parity", *workers)
    assert results == {
        "test_cell[qwen3/1.0.1/basic/plain]": "PASSED",
        "test_cell[qwen3/1.0.1/tools/no-description]": "XFAIL",
        "test_cell[qwen3/1.0.1/tools/no-parameters]": "FAILED",
        "test_gate": "PASSED",
    }
    assert '"parameters": null' in output and "1 skipped" in output
    assert sum(call.is_chat('"tools"') for call in gateway.calls) == 2


@pytest.mark.engine
def test_deselected_cells_are_not_sent(gateway, tmp_path):
    assert list(run_pytest(tmp_path, "--route-parity", "-k", "plain or gate")[1].values()) == ["PASSED"] * 2
    assert not any(call.is_chat('"tools"') for call in gateway.calls)


@pytest.mark.engine
def test_cells_that_compared_nothing_do_not_pass(gateway, tmp_path):
    (tmp_path / "route-parity.yaml").write_text(f"url: {gateway.url}\ncases: [basic/plain, basic/no-messages]")
    output, results = run_pytest(tmp_path, "--route-parity", "-k", "no-messages")
    assert (results, "1 skipped" in output, "Nothing was compared" in output) == ({"test_gate": "FAILED"}, True, True)


@pytest.mark.engine
@pytest.mark.parametrize("selection", [["-k", "log/1"], ["--deselect", "route-parity::test_gate"]])
def test_selecting_a_cell_keeps_the_check_for_unreadable_requests(gateway, tmp_path, selection):
    (tmp_path / "log.jsonl").write_text(f"{json.dumps(ask())}\n{{broken\n")
    (tmp_path / "route-parity.yaml").write_text(f"url: {gateway.url}\nrequests: log.jsonl")
    output, results = run_pytest(tmp_path, "--route-parity", *selection)
    assert results == {"test_cell[qwen3/1.0.1/log/1]": "PASSED", "test_gate": "FAILED"} and "log.jsonl:2" in output


@pytest.mark.engine
def test_a_cell_that_differs_from_the_baseline_fails_though_the_routes_agree(gateway, tmp_path):
    (tmp_path / "route-parity.yaml").write_text(f"url: {gateway.url}\ncases: [basic/plain]\nknown: seen.yaml")
    accept(route_parity.run(tmp_path / "route-parity.yaml", known=None), tmp_path / "seen.yaml", None)
    with (tmp_path / "route-parity.yaml").open("a") as config:
        config.write("\ntemplate-kwargs: {enable_thinking: false}")
    output, results = run_pytest(tmp_path, "--route-parity")
    assert results == {"test_cell[qwen3/1.0.1/basic/plain]": "FAILED", "test_gate": "FAILED"}
    assert "flags (template-kwargs)" in output and "{+<think>" in output


@pytest.mark.engine
def test_the_fixture_asserts_the_parity_of_one_request(gateway, tmp_path):
    (tmp_path / "test_own.py").write_text(OWN_TESTS)
    output, results = run_pytest(tmp_path)
    assert results == {"test_agrees": "PASSED", "test_drifts": "FAILED", "test_refused": "FAILED"}
    assert "developer-not-folded" in output


@pytest.mark.engine
def test_last_failed_runs_the_cells_that_failed(gateway, tmp_path):
    (tmp_path / "test_own.py").write_text("def test_own():\n    assert False")
    run_pytest(tmp_path, "--route-parity")
    (tmp_path / "test_own.py").write_text("def test_own():\n    pass")
    results = run_pytest(tmp_path, "--route-parity", "--last-failed")[1]
    assert results == {"test_own": "PASSED", "test_cell[qwen3/1.0.1/tools/no-parameters]": "FAILED"}
