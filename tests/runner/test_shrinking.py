"""`repro` against someone's server sends it few requests."""

import json

import pytest

from proxy import CHAT, proxy
from route_parity.runner.shrinking import LIVE_BUDGET
from support import TOOL, cli, write_requests

pytestmark = pytest.mark.engine

NO_DESCRIPTION = {"type": "function", "function": {"name": "berth", "parameters": {"type": "object"}}}
TURNS = [
    {"role": role, "content": f"Private {role} text, number {number}."}
    for number in range(20)
    for role in ("user", "assistant")
][:-1]


def repro(server, folder, tools):
    request = write_requests(folder / "request.json", {"messages": TURNS, "tools": tools})
    result = cli("repro", request, "--url", server.url, cwd=folder)
    assert result.returncode == 1, result.stderr
    (written,) = folder.glob("reports/repro-*/request.json")
    return result, written.read_text()


def test_it_is_shrunk_on_a_local_engine_and_confirmed_live(live, tmp_path):
    with proxy(live) as server:
        result, shrunk = repro(server, tmp_path, [TOOL, NO_DESCRIPTION])
    assert "the live server confirms" in result.stderr and "Private" not in shrunk
    assert len(json.loads(shrunk)["tools"]) == 1 and len(server.calls) < 20
    assert [call for call in server.calls if call.path == CHAT][-1].body["tools"] == json.loads(shrunk)["tools"]


def test_drift_that_only_the_live_server_has_is_shrunk_within_the_budget(live, tmp_path):
    def only_with_every_turn(call):
        if call.is_chat() and call.body["messages"] == TURNS:
            call.body = json.loads(json.dumps(call.body, sort_keys=True))

    with proxy(live, only_with_every_turn) as server:
        result, _ = repro(server, tmp_path, [TOOL])
    assert "Shrinking it live" in result.stderr and "ran out of requests" in result.stdout
    assert LIVE_BUDGET <= len(server.calls) < LIVE_BUDGET + 25
