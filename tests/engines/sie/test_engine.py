"""Starting SIE: its catalog, its sources, what it listens on and how it ends."""

import os
import re
import shutil
import subprocess
import time

import psutil
import pytest

from internals import session_of, sglang
from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import SILENT
from route_parity.engines.sie import needs
from route_parity.engines.sie.engine import PROJECT, Sie
from route_parity.installs.builds import release_of
from route_parity.installs.install import Install
from support import COMMAND, cli, saved, survivors

# It stands for a fix in SIE's child: once SGLang is imported, tools lose the key that 0.5.20 adds.
HOOK = """

def _without_defer_loading(name, *args, _import=builtins.__import__, **kwargs):
    module = _import(name, *args, **kwargs)
    tool = getattr(sys.modules.get("sglang.srt.entrypoints.openai.protocol"), "Tool", None)
    if tool and "model_dump" not in vars(tool):
        dump = tool.model_dump
        tool.model_dump = lambda self, **options: dump(self, **options | {"exclude": {"defer_loading"}})
    return module


builtins.__import__ = _without_defer_loading
"""


@pytest.fixture(scope="module")
def session():
    with session_of(sie="0.10.1") as opened:
        yield opened


@pytest.fixture
def checkout(tmp_path):
    """The installed SIE, laid out as its repository is."""
    (installed,) = Install(release_of(PROJECT, "0.10.1"), needs.SieNeeds(), SILENT).packages
    project = tmp_path / "sie/packages/sie_server"
    package = shutil.copytree(installed, project / "src/sie_server")
    for data in ("models", "bundles"):
        (package / data).rename(project / data)
    return project


def run_checkout(project, hook):
    with (project / "src/sie_server/adapters/sglang/_compat/sitecustomize.py").open("a") as hooks:
        hooks.write(hook)
    folder = project.parents[2]
    result = cli("run", "--sie", "sie", "--family", "qwen3.8", "--case", "tools/one", cwd=folder)
    return result.returncode, saved(folder / "reports")


@pytest.mark.engine
def test_the_catalog_has_each_model_with_tools_and_each_way_to_render(session):
    families = session.families
    assert len({name.partition(":")[0] for name in families}) == 12
    pins = {slot.family: slot.release for slot in session.slots if slot.family.startswith("Qwen3.6-27B")}
    assert pins == {
        "Qwen3.6-27B": "0.5.10.post1",
        "Qwen3.6-27B:thinking": "0.5.20",
        "Qwen3.6-27B:h100-256k": "0.5.20",
    }
    assert session.library.manifests["gemma-4-E2B-it"].template != session.library.manifests["gemma-4-31B-it"].template
    assert session.library.manifests["GLM-5.3-Flash"].model.endswith("@eb9eb208eb0d988989d07a6a12d0fdeb5f52574a")
    assert len(session.launchers[0].labels) == 1


@pytest.mark.engine
def test_a_family_outside_the_catalog_is_told_what_the_catalog_has(session):
    reason = session.launchers[0].lacks(session.library.family("llama-3.1"), sglang("0.5.20"))
    assert re.search(r"has no meta-llama/.* Its families are .*GLM-5\.3-Flash", reason)


@pytest.mark.engine
def test_the_command_for_a_live_cluster(session, tmp_path):
    """This profile is not loaded yet, and it hides the output that would show the prompt."""
    with session.launchers[0].serve(session.library.family("gemma-4-E2B-it"), sglang("0.5.20"), ["chat"]) as servers:
        url = servers["chat"].endpoint.name
        model = "google/gemma-4-E2B-it:thinking"
        assert servers["chat"].endpoint.get(f"/v1/models/{model}").json()["loaded"] is False
        result = cli(
            *("run", "--routes", f"chat={url},chat={url.replace('127.0.0.1', 'localhost')}"),
            *("--served-model", model, "--family", "gemma-4", "--evidence", "count", "--retries", "60"),
            *("--case", "tools/one", "--case", "controls/effort/high"),
            cwd=tmp_path,
        )
    verdicts = {each["case"]: each["verdict"] for each in saved(tmp_path / "reports")["cells"]}
    assert (result.returncode, verdicts) == (0, {"tools/one": "same-count", "controls/effort/high": "refused"})


@pytest.mark.engine
def test_a_hook_in_a_checkouts_child_takes_effect_and_an_unknown_model_is_reported(checkout):
    known = (checkout / "models/zai-org__GLM-5.3-Flash.yaml").read_text()
    (checkout / "models/new.yaml").write_text(known.replace("zai-org/GLM-5.3-Flash", "example/New-7B"))
    status, report = run_checkout(checkout, HOOK)
    assert (status, report["cells"][0]["causes"]) == (1, ["function-keys-reordered", "strict-default-added"])
    assert any("example/New-7B is not tested" in label for label in report["run"]["labels"])


@pytest.mark.engine
def test_a_hook_that_fails_to_load_is_never_passed_over(checkout):
    status, report = run_checkout(checkout, "\nraise RuntimeError('a broken hook')\n")
    assert (status, report["cells"][0]["verdict"]) == (2, "unmeasured")
    assert "a broken hook" in report["cells"][0]["note"]


@pytest.mark.engine
def test_it_keeps_to_loopback_and_to_its_own_files_and_ends_with_a_killed_run(tmp_path_factory):
    folder, scratch = tmp_path_factory.mktemp("run"), tmp_path_factory.mktemp("t")
    theirs = {"HF_HOME": str(folder / "hf"), "SIE_IPC_SOCKET_PATH": str(folder / "ipc"), "TMPDIR": str(scratch)}
    # Built first, with the usual Hub cache.
    with session_of() as plain:
        plain.library.family("qwen3.8")
    command = [*COMMAND, "run", "--sie", "0.10.1", "--family", "qwen3.8"]
    harness = psutil.Popen(command, cwd=folder, env=os.environ | theirs, stdout=subprocess.DEVNULL)
    try:
        while not list(scratch.glob("*/*/reply")):
            assert harness.poll() is None
            time.sleep(0.05)
        started = harness.children(recursive=True)
        sockets = [each for process in started for each in process.net_connections("inet")]
    finally:
        harness.kill()
        harness.wait()
    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) == 2
    assert {end.ip for each in sockets for end in (each.laddr, each.raddr) if end} == {"127.0.0.1"}
    assert survivors(started) == []
    assert list(scratch.iterdir()) == []
    assert not (folder / "hf").exists() and not (folder / "ipc").exists()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("0.7.0", "too old"),
        ("no/such/place", "no such file"),
        (".", "not a checkout"),
        ("a-1-py3-none-any.whl", "not of sie-server"),
    ],
)
def test_a_bad_source_is_refused(given, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a-1-py3-none-any.whl").touch()
    with pytest.raises(ParityError, match=message):
        Sie(given)


@pytest.mark.engine
def test_without_its_python_the_error_says_what_to_do(monkeypatch):
    monkeypatch.setattr(needs, "PYTHON", "3.99")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    with pytest.raises(EngineError, match=r"SIE needs Python 3\.99.*put python3\.99 on the PATH"):
        needs.SieNeeds().python(SILENT)
