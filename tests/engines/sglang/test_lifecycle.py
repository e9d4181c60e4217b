"""Engines and environments: nothing is left behind, and nothing half-built is used."""

import os
import re
import signal
import socket
import subprocess
from contextlib import suppress

import httpx
import psutil
import pytest

import route_parity
from internals import front_end
from route_parity.core.errors import EngineError
from route_parity.core.progress import SILENT
from route_parity.installs import environment as packages
from route_parity.models.manifest import load_manifests
from route_parity.models.standin import stand_in_folder
from route_parity.system import cache
from support import COMMAND, ask, cli, survivors, write_requests

pytestmark = pytest.mark.engine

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

    def crash(self, routes):
        if routes.slot.family == "glm-5":
            port = int(routes.servers[0].endpoint.name.rpartition(":")[2])
            for child in psutil.Process().children(recursive=True):
                # The server that fails to start may end meanwhile.
                with suppress(psutil.Error, FileNotFoundError):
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


def test_once_built_a_run_needs_no_network(tmp_path):
    front_end("0.5.10.post1")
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


def test_with_no_network_a_download_is_tried_once_and_the_run_says_what_to_do(own_cache):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        env = {"UV_DEFAULT_INDEX": index, "UV_HTTP_RETRIES": "0", "UV_NO_CACHE": "1"}
        result = cli("run", "--case", "basic/plain", cwd=own_cache, env=env)
    assert (result.returncode, result.stderr.count("Fetching")) == (2, 1)
    assert "32 unmeasured in all families" in result.stdout and "needs the package index" in result.stdout


def test_a_system_with_no_wheel_is_pointed_to_a_live_server(tmp_path):
    elsewhere = ["--python-platform", "macos", "--target", tmp_path, "--python", packages.PYTHON]
    with pytest.raises(EngineError, match="check a running server with --url"):
        packages.uv("pip", "install", "--no-deps", *elsewhere, "sglang==1.0.1", failure="cannot install")


def test_a_projects_own_uv_settings_do_not_reach_an_install(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "uv.toml").write_text('override-dependencies = ["six==1.15.0"]')
    (tmp_path / "overrides.txt").write_text("six==1.14.0")
    monkeypatch.setenv("UV_OVERRIDE", "overrides.txt")
    monkeypatch.setenv("UV_CACHE_DIR", "uv-cache")
    packages.uv("pip", "install", "--python", packages.PYTHON, "--target", "here", "six==1.16.0", failure="no six")
    assert (tmp_path / "here/six-1.16.0.dist-info").is_dir() and (tmp_path / "uv-cache").is_dir()
