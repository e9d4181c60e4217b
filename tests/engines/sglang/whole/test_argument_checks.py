"""Each release's own checks of the command lines that `--engine cuda` gives it."""

import json
from pathlib import Path

import pytest

from internals import DEFAULT_RELEASES, session_of, sglang
from route_parity.core.progress import SILENT
from route_parity.engines.base.engine import WholeServerOptions
from route_parity.engines.sglang.capabilities import older
from route_parity.engines.sglang.project import GUEST
from route_parity.engines.sglang.whole import cpu, tiny
from route_parity.engines.sglang.whole.launch import Launch
from route_parity.installs.install import Install
from route_parity.system import process
from route_parity.system.tether import SHARED_MEMORY_CLAIMS

pytestmark = pytest.mark.engine

OLDEST, *NEWER = DEFAULT_RELEASES
WANTED = ("device", "sampling_backend", "attention_backend", "max_running_requests", "dp_size", "attn_dp_size")


def described(launch):
    variables = launch.variables()
    del variables["PYTHONPATH"]
    return {"flags": launch.command(4000)[3:], "variables": variables, "folder": str(launch.scratch), "wanted": WANTED}


@pytest.fixture(scope="module", params=[OLDEST, *(pytest.param(each, marks=pytest.mark.slow) for each in NEWER)])
def release(request):
    return request.param


@pytest.fixture(scope="module")
def checked(release, tmp_path_factory):
    """By kind of command line: what the release made of it, or its error."""
    install = Install(sglang(release), cpu.CpuNeeds(), SILENT)
    with session_of(engine="cpu", releases=(release,)) as session:
        (launcher,) = session.launchers

        def launch(name, weights="tiny", flags=(), tp=None):
            family, scratch = session.library.family(name), tmp_path_factory.mktemp("server")
            loaded = tiny.tiny_family(family, scratch / "tiny") if weights == "tiny" else family
            options, flags = WholeServerOptions("cuda", tp=tp), (*launcher.flags(family), *flags)
            return described(Launch(options, install, loaded, flags, weights, scratch, gpus=tuple("01234567")))

        names = [
            name
            for name in session.library.manifests
            if not launcher.lacks(session.library.family(name), sglang(release))
        ]
        launches = {f"ours/{name}": launch(name) for name in names}
        launches["ours/tp"] = launch("qwen3", tp=2)
        launches["ours/real"] = launch("qwen3", "real", tp=2)
        launches["ours/dummy"] = launch("qwen3", "dummy")
        launches["ours/dp"] = launch("qwen3", flags=("--dp", "2"))
        dp_attention = ("--dp", "8", "--enable-dp-attention") if older(release, "1.0") else ("--attn-dp-size", "8")
        launches["ours/dp-attention"] = launch("deepseek-v3", flags=dp_attention, tp=8)
        launches["triton"] = launch("nemotron-3", flags=("--attention-backend", "triton"))
    folder, scratch = tmp_path_factory.mktemp("checks"), process.new_scratch()
    (folder / "launches.json").write_text(json.dumps(launches))
    script = Path(__file__).with_name("check_arguments_on_h100.py")
    variables = install.variables(GUEST / "whole", GUEST) | process.OFFLINE
    variables |= {
        "ROUTE_PARITY_SHARED_MEMORY": str(scratch / SHARED_MEMORY_CLAIMS),
        "TVM_FFI_DISABLE_TORCH_C_DLPACK": "1",
    }
    command = [install.python, script, folder / "launches.json", folder / "results.json"]
    with process.Process(command, variables, scratch=scratch) as checks:
        assert checks.wait() == 0, checks.log.tail()
    return json.loads((folder / "results.json").read_text())


def test_every_family_s_command_line_passes(checked):
    ours = {name: result for name, result in checked.items() if name.startswith("ours/")}
    assert {name: result["error"] for name, result in ours.items() if "error" in result} == {}
    assert {(each["device"], each["sampling_backend"]) for each in ours.values()} == {("cuda", "pytorch")}
    assert "ours/nemotron-3" in ours


def test_the_checks_see_an_h100(checked):
    assert checked["ours/real"]["attention_backend"] == "fa3"


def test_the_oldest_release_refuses_triton_for_nemotron(checked, release):
    assert ("does not support triton" in checked["triton"].get("error", "")) == (release == OLDEST)


@pytest.mark.parametrize(("name", "ranks"), [("ours/dp", 2), ("ours/dp-attention", 8)])
def test_each_data_parallel_rank_may_run_requests(checked, name, ranks):
    result = checked[name]
    assert result["dp_size"] * (result["attn_dp_size"] or 1) == ranks
    assert result["max_running_requests"] // ranks == 4
