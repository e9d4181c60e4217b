"""`repro`, `bisect` and `explore`."""

import json
import re
import subprocess

import pytest

from proxy import proxy
from route_parity.analysis.conversation import faults
from route_parity.cases.catalog import load_cases
from support import TOOL, ask, cli, serving


def production_request():
    messages = [{"role": "system", "content": "PRIVATE policy"}]
    for n in range(15):
        arguments = json.dumps({"PRIVATE_account": 424242 + n, "PRIVATE_id": 10**30 if n == 9 else "PRIVATE"})
        call = {
            "id": f"PRIVATE{n}",
            "type": "function",
            "function": {"name": f"PRIVATE_{n}", "arguments": arguments},
        }
        messages += [
            {"role": "user", "content": f"PRIVATE question {n}"},
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": "PRIVATE result"},
            {"role": "assistant", "content": "PRIVATE answer"},
        ]
    tools = [{"type": "function", "function": TOOL["function"] | {"name": f"PRIVATE_{n}"}} for n in range(100)]
    return {"model": "PRIVATE", "user": "PRIVATE", "messages": messages[:-1], "tools": tools}


def script(folder, url):
    return subprocess.run([folder / "reproduce.sh", url], capture_output=True, text=True, check=False)


def test_a_large_request_shrinks_to_a_valid_one_without_the_users_text(live, tmp_path):
    (tmp_path / "big.json").write_text(json.dumps(production_request()))
    result = cli("repro", "big.json", "--url", live, cwd=tmp_path)
    assert result.returncode == 1, result.stderr
    (folder,) = (tmp_path / "reports").iterdir()
    small = json.loads((folder / "request.json").read_text())
    assert (list(small), [each["role"] for each in small["messages"]]) == (
        ["messages"],
        ["user", "assistant", "tool"],
    )
    assert not faults(small)
    files = {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}
    assert not [name for name, text in files.items() if "PRIVATE" in text or "4242" in text]
    assert "1e+30" in files["other.prompt.txt"] and str(10**30) in files["reference.prompt.txt"]
    assert "big-integer-as-float" in files["report.md"] and "template_sha256" in files["versions.json"]
    assert f"read request.json before you share: {10**30}" in result.stdout
    shown = script(folder, live)
    assert (shown.returncode, "1e+30" in shown.stdout) == (1, True)


def test_a_stateful_drift_keeps_its_earlier_request_and_its_script_shows_it(live, tmp_path):
    with serving("--family", "qwen3.8", "--release", "0.5.20", cwd=tmp_path) as url:
        result = cli("repro", "qwen3.8/0.5.20/key-order/cache/properties", "--url", url, cwd=tmp_path)
        assert "cache-ignores-key-order" in result.stdout.partition("Shrunk")[2]
        (folder,) = (tmp_path / "reports").iterdir()
        assert script(folder, url).returncode == 1
    earlier, request = ((folder / name).read_text() for name in ("earlier-1.json", "request.json"))
    assert earlier != request and json.loads(earlier) == json.loads(request)


def test_the_script_passes_once_the_drift_is_gone(live, tmp_path):
    (tmp_path / "one.json").write_text(json.dumps(ask(chat_template_kwargs={"enable_thinking": False})))
    with proxy(live, lambda call: call.is_chat() and call.body.pop("chat_template_kwargs", None) and None) as faulty:
        assert cli("repro", "one.json", "--url", faulty.url, cwd=tmp_path).returncode == 1
        (folder,) = (tmp_path / "reports").iterdir()
        assert [script(folder, url).returncode for url in (faulty.url, live, f"{live}/nowhere")] == [1, 0, 2]


def test_a_request_that_does_not_drift_writes_no_folder(live, tmp_path):
    assert cli("repro", "-", "--url", live, cwd=tmp_path, stdin=json.dumps(ask())).returncode == 0
    assert not list(tmp_path.glob("reports/repro-*"))


def test_explore_writes_a_shrunk_case_for_a_fault_that_has_no_cause(live, tmp_path):
    def swaps_results(call):
        for message in call.body["messages"] if call.is_chat() else ():
            if message["role"] == "tool":
                message["content"] = "lost"

    with proxy(live, swaps_results) as faulty:
        result = cli("explore", "--url", faulty.url, "--budget", "0", "--seed", "3", cwd=tmp_path)
    assert result.returncode == 1, result.stderr
    finds = [json.loads(case.request)["messages"] for case in load_cases([tmp_path / "reports/explored"])]
    assert ["user", "assistant", "tool"] in [[message["role"] for message in messages] for messages in finds]


def test_bisect_finds_the_release_that_changes_the_prompt(tmp_path):
    result = cli(
        "bisect",
        "tools/no-description",
        "--family",
        "llama-3.1",
        "--release",
        "0.5.23",
        "--release",
        "1.0.1",
        cwd=tmp_path,
    )
    assert result.returncode == 1, result.stderr
    assert "defer-loading-added" in result.stdout and "description-default-added" not in result.stdout
    assert "changes at 1.0.1." in result.stdout


@pytest.mark.slow
def test_bisect_finds_where_each_tool_default_came_and_went(tmp_path):
    result = cli("bisect", "tools/one", "--family", "qwen3.8", cwd=tmp_path)
    changes = [set(re.findall(r"cause +([\w-]+)", each)) for each in result.stdout.split("The prompt changes at")[1:]]
    deferred, defaults = {"defer-loading-added"}, {"strict-default-added", "function-keys-reordered"}
    assert deferred == changes[0] == changes[-1] and set().union(*changes[1:-1]) == defaults
    assert "Not tried" in result.stdout
