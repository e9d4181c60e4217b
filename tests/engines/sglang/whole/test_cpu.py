"""Whole servers on the CPU. Each start takes a quarter of a minute, so the quick tests share two."""

import json
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from itertools import count
from pathlib import Path

import psutil
import pytest

import route_parity
from internals import session_of, sglang
from route_parity.core.case import Case
from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.engines.sglang.whole import launcher
from route_parity.models import hub
from route_parity.runner import judging
from route_parity.runner.opening import open_routes
from route_parity.system.endpoint import Reply
from support import SMOLLM2, TOOL, ask, by_id, survivors, write_requests

pytestmark = pytest.mark.engine

OLDEST = "0.5.10.post1"
TOKENS = 4
DEVELOPER = {
    "messages": [
        {"role": "developer", "content": "Give every time in UTC."},
        {"role": "user", "content": "When does the lock open?"},
    ]
}
IMAGE = ask([{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}])


@contextmanager
def routes_of(**settings):
    with session_of(engine="cpu", **settings) as session, open_routes(session, session.slots[0]) as routes:
        yield routes


def check(routes, body, generate=None):
    (cell,) = judging.check(routes, Case("case", json.dumps(body)), generate)
    return cell


def server_processes():
    children = psutil.Process().children(recursive=True)
    launchers = [each for each in children if each.cmdline()[1:3] == ["-m", "sglang.launch_server"]]
    return [each for launcher in launchers for each in (launcher, *launcher.children(recursive=True))]


def listeners(processes):
    sockets = (each for process in processes for each in process.net_connections())
    return [each.laddr for each in sockets if each.status == psutil.CONN_LISTEN]


class TestRealWeightsOnTheOldestRelease:
    @pytest.fixture(scope="class")
    @classmethod
    def routes(cls):
        with routes_of(models=(SMOLLM2,), releases=(OLDEST,), generate=TOKENS) as routes:
            yield routes

    @pytest.fixture
    def url(self, routes):
        return routes.channels[0].route.server.endpoint.name

    def live(self, url, tmp_path, body):
        requests = write_requests(tmp_path / "one.json", body)
        (cell,) = route_parity.run(url=url, models=SMOLLM2, requests=requests, generate=TOKENS).cells
        return cell

    def test_ids_are_read_though_the_release_does_not_show_them(self, routes):
        assert check(routes, ask()).verdict == "match"
        assert check(routes, ask(n=2, stream=True)).verdict == "match"

    def test_a_prompt_that_cannot_be_told_from_another_is_unmeasured(self, routes, monkeypatch):
        endpoint, calls = routes.servers[0].endpoint, count()
        last_prompt = endpoint.last_prompt
        monkeypatch.setattr(endpoint, "last_prompt", lambda: last_prompt() if next(calls) else None)
        cell = check(routes, ask())
        assert (cell.verdict, "could not be told" in cell.note) == ("unmeasured", True)

    def test_a_grammar_is_served(self, routes):
        assert check(routes, ask(response_format={"type": "json_object"})).verdict == "match"

    def test_it_listens_only_on_loopback(self, routes):
        addresses = listeners(server_processes())
        assert len(addresses) > 1, "torch's sockets are among them"
        assert all(ip_address(each.ip).is_loopback for each in addresses)

    def test_what_the_cpu_cannot_serve_is_unsupported_on_both_routes(self, routes):
        for body in (ask("tide " * 9000), IMAGE):
            (readings,) = routes.read([Case("case", json.dumps(body))])
            assert [each.outcome for each in readings] == ["unsupported"] * 2

    def test_only_the_prompt_parts_the_answers(self, routes, url, tmp_path):
        steered = DEVELOPER | {"stop": ["lock"], "logit_bias": {"100": 100}}
        cell = check(routes, steered | {"response_format": {"type": "json_object"}}, TOKENS)
        assert cell.causes == ("developer-not-folded",)
        assert cell.answers.repeatable
        assert cell.answers.texts[0].startswith("The lock will open")
        assert cell.answers.texts[1].startswith("The lock opens")
        assert cell.answers.part_at == len("The lock ")
        # Seen from outside, this release hides its ids, so the routes themselves answer.
        assert self.live(url, tmp_path, steered).answers == cell.answers

    def test_a_grammar_that_only_one_route_follows_is_not_taken_for_the_prompt_s_doing(self, url, tmp_path):
        cell = self.live(url, tmp_path, DEVELOPER | {"response_format": {"type": "json_object"}})
        assert (cell.verdict, cell.answers) == ("drift", None)
        assert "grammar" in cell.note

    def test_a_route_that_disagrees_with_itself_shows_nothing(self, routes, monkeypatch):
        endpoint, replies = routes.channels[0].route.server.endpoint, count()
        post = endpoint.post

        def unsteady(path, body, *headers):
            if body.get("sampling_params", {}).get("max_new_tokens") == TOKENS:
                return Reply(200, json.dumps({"text": f"reply {next(replies)}"}).encode())
            return post(path, body, *headers)

        monkeypatch.setattr(endpoint, "post", unsteady)
        assert not check(routes, DEVELOPER, TOKENS).answers.repeatable


def test_the_rust_front_end_is_read_and_leaves_nothing_behind(monkeypatch):
    shared_before = set(Path("/dev/shm").iterdir())
    download = hub.download

    def no_weights(*args, weights=False, **kwargs):
        assert not weights
        return download(*args, **kwargs)

    monkeypatch.setattr(hub, "download", no_weights)
    with session_of(engine="cpu", families=("qwen3.8",), releases=("1.0.1",)) as session:
        (whole,) = session.launchers
        with whole.serve(session.library.family("qwen3.8"), sglang("1.0.1"), ["rust"]) as servers:
            server = servers["rust"]
            reply = server.endpoint.post("/v1/chat/completions", ask(model=server.model, max_tokens=1)).json()
            prompt = session.library.tokenizer("qwen3.8").decode(server.prompt_ids([reply]))
            assert "<|im_start|>user\nWhen is high tide?<|im_end|>" in prompt
            assert server.withheld(ask(seed=1, temperature=0.5)) == ["seed"]
            processes = server_processes()
            port = int(server.endpoint.name.rpartition(":")[2])
            (serving,) = [each for each in processes if any(at.port == port for at in listeners([each]))]
            assert "scheduler" in serving.name() + serving.cmdline()[0]
            assert all(ip_address(each.ip).is_loopback for each in listeners(processes))
            scratch = Path(serving.cwd())
            own = [f"_{each.pid}_" for each in processes]
        assert not survivors(processes, seconds=0)
        assert not scratch.exists()
        left = set(Path("/dev/shm").iterdir()) - shared_before
        assert not [file for file in left if any(pid in file.name for pid in own)]
        assert "tiny random model" in whole.labels[0]
        assert whole.environments()["1.0.1"]["sglang"] == "1.0.1"


def test_a_failed_start_shows_its_cause():
    with routes_of(families=("qwen3",), releases=("1.0.1",), server_args=("--tide-table 1",)) as routes:
        cell = check(routes, ask())
    assert cell.verdict == "unmeasured"
    assert cell.note.endswith("unrecognized arguments: --tide-table 1")
    assert "[--" not in cell.note


def test_a_slow_start_reports_progress_until_its_time_is_up(monkeypatch):
    notices = []
    progress = Progress()
    progress.notice = notices.append
    monkeypatch.setattr(launcher, "_NOTICE_SECONDS", 0.01)
    with session_of(progress, engine="cpu", start_timeout=0.3) as session, ExitStack() as stack:
        with pytest.raises(EngineError, match=r"not ready after 0\.3 s"):
            stack.enter_context(session.launchers[0].serve(session.library.family("qwen3"), sglang("1.0.1"), ["chat"]))
        assert not server_processes()
    assert "SGLang 1.0.1 for qwen3 is still starting" in notices[0]


@pytest.mark.slow
def test_the_fix_cures_a_whole_server_and_every_api_is_read(tmp_path):
    requests = write_requests(tmp_path / "tool.json", ask(tools=[TOOL], max_tokens=8))
    routes = "queued,chat,stream,messages,responses"
    cells = by_id(
        route_parity.run(
            engine="cpu", families="qwen3.8", releases="0.5.20", requests=requests, routes=routes, fix="as-sent"
        )
    )
    assert cells["qwen3.8/0.5.20/tool/chat"].verdict == cells["qwen3.8/0.5.20/tool/stream"].verdict == "match"
    assert {cell.verdict for cell in cells.values()} <= {"match", "drift"}


@pytest.mark.slow
def test_the_first_rust_front_end_completes_a_schema():
    tool = {"type": "function", "function": {"name": "tide", "description": "Now.", "parameters": {}}}
    with routes_of(families=("qwen3",), releases=("0.5.20",), routes=("queued,rust",)) as routes:
        assert check(routes, ask(tools=[TOOL])).verdict == "match"
        (edit,) = check(routes, ask(tools=[tool])).evidence.edits
    assert edit.text == '"type": "object", "properties": {}'


@pytest.mark.slow
def test_a_model_that_the_rust_front_end_does_not_serve_is_unsupported():
    with routes_of(families=("gemma-4",), releases=("0.5.23",), routes=("queued,chat,rust",)) as routes:
        cells = judging.check(routes, Case("case", json.dumps(ask())))
    assert [cell.verdict for cell in cells] == ["match", "unsupported"]
