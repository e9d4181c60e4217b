"""Engines and environments: nothing is left behind, and nothing half-built is used."""

import os
import re
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

import route_parity
from route_parity.core.progress import SILENT
from route_parity.engines import frontend
from route_parity.families.manifest import load_manifests
from route_parity.families.standin import stand_in_folder
from route_parity.files import cache
from route_parity.files.places import GUEST
from support import COMMAND, ask, cli, survivors, write_requests

QUICK = ["--family", "qwen3", "--release", "0.5.10.post1"]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_an_engine_listens_on_loopback_and_ends_with_its_run(tmp_path_factory, stop, status):
    scratch = tmp_path_factory.mktemp("t")
    command = [*COMMAND, "serve", "--port", "0", *QUICK]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=scratch, env=os.environ | {"TMPDIR": str(scratch)}
    ) as run:
        try:
            url = re.search(r"http://\S+", run.stdout.readline())[0]
            assert httpx.post(f"{url}/v1/chat/completions", json=ask(model="any")).json()["usage"]["prompt_tokens"] > 5
            children = psutil.Process(run.pid).children(recursive=True)
            addresses = {each.laddr.ip for child in children for each in child.net_connections()}
        finally:
            run.send_signal(stop)
    assert (run.returncode, addresses, survivors(children)) == (status, {"127.0.0.1"}, [])
    assert not list(scratch.iterdir())


def test_a_crash_and_a_failed_start_leave_other_engines_measured(tmp_path, monkeypatch):
    (tmp_path / "broken.yaml").write_text(
        "like: qwen3\nmodel: a/b\ntemplate: {file: t.jinja}\nserver_args: [--no-such-flag]"
    )
    (tmp_path / "t.jinja").write_text("{{ messages }}")
    log = write_requests(tmp_path / "log.jsonl", ask("one"), ask("two"))

    def crash(self, rig):
        if rig.column.family == "glm-5":
            port = int(rig.channels[0].route.site.server.endpoint.name.rpartition(":")[2])
            for child in psutil.Process().children(recursive=True):
                if any(each.laddr.port == port and each.status == "LISTEN" for each in child.net_connections()):
                    child.kill()

    monkeypatch.setattr("route_parity.runner.retention.RetentionGate.inspect", crash)
    before = set(psutil.Process().children(recursive=True))
    report = route_parity.run(
        families=["glm-5", "broken", "qwen3"], family_paths=tmp_path, releases="0.5.10.post1", requests=log
    )
    cells = list(report.cells)
    assert ([cell.verdict for cell in cells], report.exit_status) == (["unmeasured"] * 4 + ["match"] * 2, 2)
    assert "died" in cells[0].note and "--no-such-flag" in cells[2].note
    assert set(psutil.Process().children(recursive=True)) <= before


def test_a_stub_that_is_called_fails_that_cell_even_if_the_call_is_swallowed(tmp_path, monkeypatch):
    # Loaded in place of the as-sent hook: a release whose rendering has come to need torch.
    (tmp_path / "as_sent.py").write_text(
        "def install():\n"
        "    import torch\n"
        "    from sglang.srt.entrypoints.openai.serving_chat import OpenAIServingChat as Chat\n"
        "    apply = Chat._apply_jinja_template\n"
        "    def needy(self, request, *rest):\n"
        "        if request.messages[0].content == 'tensor':\n"
        "            torch.zeros(1)\n"
        "        return apply(self, request, *rest)\n"
        "    Chat._apply_jinja_template = needy\n"
    )
    monkeypatch.setitem(frontend.WEIGHTLESS_ENV, "PYTHONPATH", f"{tmp_path}:{GUEST}")
    log = write_requests(tmp_path / "log.jsonl", ask("tensor"), ask("text"))
    cells = list(route_parity.run(families="qwen3", releases="1.0.1", requests=log, fix="as-sent", concurrency=1).cells)
    assert [cell.verdict for cell in cells] == ["unmeasured", "match"]
    assert "stub called: torch.zeros" in cells[0].note


def test_a_busy_port_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("serve", *QUICK, "--port", taken.getsockname()[1], cwd=tmp_path)
    assert (result.returncode, "cannot listen on port" in result.stderr) == (2, True)


def test_once_built_a_run_needs_no_network(tmp_path):
    frontend.weightless_environment("0.5.10.post1", SILENT)
    stand_in_folder("qwen3", load_manifests()["qwen3"], SILENT)
    with socket.create_server(("127.0.0.1", 0)) as watcher:
        proxies = dict.fromkeys(
            ["https_proxy", "HTTPS_PROXY", "http_proxy"], f"http://127.0.0.1:{watcher.getsockname()[1]}"
        )
        assert cli("run", *QUICK, "--case", "basic/plain", cwd=tmp_path, env=proxies).returncode == 0
        watcher.setblocking(False)
        with pytest.raises(BlockingIOError):
            watcher.accept()


def test_a_release_that_does_not_exist_says_so_and_leaves_no_environment():
    report = route_parity.run(families="qwen3", releases="0.5.999", cases="basic/plain")
    assert report.exit_status == 2 and "cannot install SGLang 0.5.999" in next(iter(report.cells)).note
    assert not [folder for folder in cache.entries() if "0.5.999" in folder.name]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path))
    return tmp_path


def test_two_runs_build_a_folder_once_and_a_half_built_one_is_built_again(own_cache):
    builds = []

    def build(folder):
        builds.append(threading.get_ident())
        assert not list(folder.iterdir())
        time.sleep(0.2)
        (folder / "content").touch()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: cache.cached_folder("kind", "name", "recipe", build), range(2))
    assert (first, len(builds)) == (second, 1)
    (first / ".complete").unlink()
    assert (cache.cached_folder("kind", "name", "recipe", build), len(builds)) == (first, 2)


def test_the_cache_command_clears_only_what_it_built(own_cache):
    kept, gone = (cache.cached_folder("kind", name, "", lambda folder: None) for name in ("keep", "drop"))
    (own_cache / "kind/mine").mkdir()
    assert kept.name in cli("cache", cwd=own_cache).stdout
    assert cli("cache", "clear", "drop", cwd=own_cache).returncode == 0
    assert (kept.exists(), gone.exists()) == (True, False)
    cli("cache", "clear", cwd=own_cache)
    assert (kept.exists(), (own_cache / "kind/mine").exists()) == (False, True)
