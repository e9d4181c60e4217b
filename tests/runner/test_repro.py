"""`repro`, `bisect` and `explore`."""

import json
import re
import subprocess

import pytest

from proxy import Answer, proxy
from route_parity.checks.prompt.conversation import faults
from route_parity.requests.catalog import load_cases
from support import TOOL, ask, cli, serving

pytestmark = pytest.mark.engine

BARE_TOOL = {"type": "function", "function": {"name": "f"}}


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


def written(tmp_path):
    """The one repro folder, and each of its files' text."""
    (folder,) = (tmp_path / "reports").iterdir()
    return folder, {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


def holding(files, text):
    return sorted(name for name, content in files.items() if text in content)


def test_the_folder_has_no_name_path_url_or_kwarg_of_the_users(live, tmp_path):
    (tmp_path / "PRIVATE-file.json").write_text(json.dumps(ask(tools=[BARE_TOOL])))
    flags = ["--template-kwarg", "who=PRIVATE", "--served-model", "PRIVATE-model", "--header", "X-PRIVATE: 1"]
    routes = f"queued={live},chat={live},stream={live}"
    result = cli("repro", tmp_path / "PRIVATE-file.json", "--routes", routes, *flags, cwd=tmp_path)
    folder, files = written(tmp_path)
    assert re.fullmatch(r"repro-qwen3-1\.0\.1-request-\w{8}-chat-server-1", folder.name)
    assert [holding(files, text) for text in ("PRIVATE", str(tmp_path), live)] == [[], [], []]
    assert json.loads(files["wire/other-1.json"])["model"] == "model"
    assert "Left in" not in result.stdout and script(folder, live).returncode == 1


def test_a_name_that_a_gateway_needs_and_a_path_that_it_quotes_are_listed(live, tmp_path):
    def gateway(call):
        if call.is_chat() and call.body["model"] != "PRIVATE-alias":
            return Answer({"error": "no such model"}, 404)
        return Answer({"error": "no tools in /srv/acme/rules.yaml"}, 400) if call.is_chat('"tools"') else None

    (tmp_path / "one.json").write_text(json.dumps(ask(tools=[TOOL])))
    with proxy(live, gateway) as server:
        result = cli("repro", "one.json", "--url", server.url, "--served-model", "PRIVATE-alias", cwd=tmp_path)
        folder, files = written(tmp_path)
        assert script(folder, server.url).returncode == 1
    assert holding(files, "PRIVATE") == ["wire/other-1.json"]
    assert re.findall("Left in .*", result.stdout) == [
        "Left in other.refusal.txt, report.md: a URL or a path in a server's message, '/srv/acme/rules.yaml'",
        "Left in wire/other-1.json: the served model's name, 'PRIVATE-alias'",
    ]


def test_what_an_own_template_writes_into_the_prompt_is_replaced_or_listed(tmp_path):
    (tmp_path / "t.jinja").write_text("{{ tone }} {{ team }}{% for m in messages %} {{ m.role }}{% endfor %}")
    (tmp_path / "PRIVATE.yaml").write_text("model: acme/pilot\ntemplate: {file: t.jinja}")
    (tmp_path / "one.json").write_text(json.dumps({"messages": [{"role": "developer", "content": "Hi"}]}))
    server = """--default-chat-template-kwargs '{"team": "Harbour crew"}' --chat-template t.jinja"""
    flags = ["--family-path", tmp_path, "--family", "PRIVATE", "--release", "1.0.1", f"--server-arg={server}"]
    result = cli("repro", "one.json", *flags, "--template-kwarg", "tone=PRIVATE", cwd=tmp_path)
    folder, files = written(tmp_path)
    assert folder.name.startswith("repro-custom-1.0.1-request-")
    assert [holding(files, text) for text in ("PRIVATE", str(tmp_path))] == [[], []]
    assert re.findall("Left in (.*): (.*)", result.stdout) == [
        (", ".join(holding(files, "Harbour crew")), "a default template kwarg of the server, 'Harbour crew'"),
        (", ".join(holding(files, "acme/pilot")), "the model's name, 'acme/pilot'"),
    ]
    assert "the model's own template" in result.stdout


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
    assert folder.name == "repro-qwen3.8-0.5.20-key-order-cache-properties"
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
