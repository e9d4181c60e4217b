"""What can be checked of a whole server without starting one."""

import json
import os
import re
import sys
from dataclasses import replace
from importlib.metadata import PathDistribution
from itertools import pairwise
from pathlib import Path

import pytest

from internals import DEFAULT_RELEASES, front_end, session_of
from route_parity.core.errors import EngineError, ParityError
from route_parity.engines.base.engine import WholeServerOptions
from route_parity.engines.sglang.frontend import FrontEndNeeds
from route_parity.engines.sglang.whole import cuda, tiny
from route_parity.engines.sglang.whole.launch import Launch
from route_parity.installs.environment import uv
from route_parity.installs.needs import by_name
from route_parity.models.family import Family
from support import SMOLLM2, cli

TWO_GPUS = "echo '0, GPU-aa, 81000'; echo '1, GPU-bb, 81000'"


@pytest.fixture
def family(tmp_path):
    folder = tmp_path / "model"
    folder.mkdir()
    text = {"hidden_size": 5120, "num_hidden_layers": 64, "layer_types": ["linear_attention"] * 64}
    config = {"architectures": ["Tide"], "text_config": text, "vision_config": {"depth": 27}, "image_token_id": 9}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "chat_template.jinja").write_text("{{ messages }}")
    return Family("tide", "harbour/Tide", folder, stand_in=True)


@pytest.fixture
def nvidia_smi(gpu_host, monkeypatch):
    # What the disk holds is the subject of other tests.
    monkeypatch.setattr("route_parity.engines.sglang.whole.host.disk_faults", lambda builds: [])
    return lambda script: gpu_host.program("nvidia-smi", script)


def launch(family, weights="real", install=None, rust=False, flags=(), **options):
    chosen = WholeServerOptions(**{"device": "cuda"} | options)
    return Launch(chosen, install or front_end("1.0.1"), family, flags, weights, family.folder.parent, rust)


def last(command, flag):
    return [value for name, value in pairwise(command) if name == flag][-1]


def test_no_gpu_is_reported_before_anything_is_downloaded(tmp_path):
    env = {"PATH": str(tmp_path), "ROUTE_PARITY_CACHE": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub")}
    result = cli("run", "--engine", "cuda", "--model", SMOLLM2, "--release", "latest", cwd=tmp_path, env=env)
    assert result.returncode == 2
    assert "needs an NVIDIA GPU" in result.stderr and "--engine cpu" in result.stderr
    assert not (tmp_path / "cache").exists() and not (tmp_path / "hub").exists()


@pytest.mark.parametrize(
    ("script", "settings", "message"),
    [
        ("echo 'the driver is not loaded'; exit 9", {}, "the driver is not loaded"),
        ("true", {}, "none is visible"),
        (TWO_GPUS, {"gpus": "2"}, "choose from 0, 1"),
        (TWO_GPUS, {"gpus": "0,0", "tp": 2}, "each once"),
        (TWO_GPUS, {"tp": 4}, "may use 2"),
        (TWO_GPUS, {"gpus": "1", "tp": 2}, "may use 1"),
        (TWO_GPUS, {"engine": "cpu", "tp": 2}, "need --engine cuda"),
        (TWO_GPUS, {"generate": 8}, "real weights"),
        (TWO_GPUS, {"generate": 8, "models": (SMOLLM2,), "weights": "dummy"}, "real weights"),
        (TWO_GPUS, {"fix": "as-sent", "routes": ("queued,rust",)}, "rust route"),
    ],
)
def test_what_cannot_work_is_refused_at_once(nvidia_smi, script, settings, message):
    nvidia_smi(script)
    with pytest.raises(ParityError, match=message), session_of(**{"engine": "cuda"} | settings):
        pass


def test_gpus_that_the_environment_hides_are_not_used_unless_named(nvidia_smi, monkeypatch):
    nvidia_smi(TWO_GPUS)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(EngineError, match="none is visible"), session_of(engine="cuda"):
        pass
    with session_of(engine="cuda", gpus="1,GPU-aa", tp=2) as session:
        assert session.launchers[0].environments() == {}


@pytest.mark.engine
def test_a_cuda_server_is_sglang_s_own_launcher_on_the_chosen_gpus(family):
    server = replace(launch(family, tp=2), gpus=("2", "3"))
    command, variables = server.command(4000), server.variables()
    assert command[:3] == [str(server.install.python), "-m", "sglang.launch_server"]
    assert (last(command, "--tp-size"), last(command, "--model-path")) == ("2", "harbour/Tide")
    assert not {"--device", "--dtype", "--load-format", "--attention-backend"} & set(command)
    assert variables["CUDA_VISIBLE_DEVICES"] == "2,3"
    assert variables["NCCL_SOCKET_IFNAME"] == variables["GLOO_SOCKET_IFNAME"] == "lo"
    assert variables["PATH"].startswith(f"{server.install.python.parent}:")
    assert [Path(each).name for each in variables["PYTHONPATH"].split(os.pathsep)] == ["whole", "guest"]
    assert "SGLANG_EXTERNAL_MODEL_PACKAGE" not in variables
    assert last(launch(family, "dummy").command(4000), "--load-format") == "dummy"


@pytest.mark.engine
def test_a_user_s_flags_win_but_for_the_address(family):
    command = launch(family, flags=("--max-total-tokens", "999", "--host", "example.invalid")).command(4000)
    assert (last(command, "--max-total-tokens"), last(command, "--host")) == ("999", "127.0.0.1")


@pytest.mark.engine
def test_the_front_end_is_chosen_by_the_route_alone(family):
    assert launch(family).variables()["SGLANG_RUST_SERVER"] == "0"
    assert launch(family, rust=True).variables()["SGLANG_RUST_SERVER"] == "1"


@pytest.mark.engine
def test_a_build_without_the_rust_front_end_is_not_served_by_python_in_its_name(family):
    with pytest.raises(EngineError, match="has no Rust front end"):
        launch(family, install=front_end("0.5.10.post1"), rust=True)


def test_a_tiny_model_keeps_what_decides_rendering(family, tmp_path):
    small = tiny.tiny_family(family, tmp_path / "tiny")
    config = json.loads((small.folder / "config.json").read_text())
    text = config.pop("text_config")
    assert config == {"architectures": ["Tide"], "vision_config": {"depth": 27}, "image_token_id": 9}
    assert text["hidden_size"] < 100 and "layer_types" not in text
    assert (small.folder / "chat_template.jinja").read_text() == "{{ messages }}"
    assert "5120" in (family.folder / "config.json").read_text()


@pytest.mark.engine
@pytest.mark.slow
@pytest.mark.parametrize("release", DEFAULT_RELEASES)
def test_the_cuda_dependencies_resolve(tmp_path, release):
    (metadata,) = front_end(release).packages[0].parent.glob("sglang-*.dist-info")
    wanted = cuda.CudaNeeds().wanted(by_name(PathDistribution(metadata).requires), release)
    (tmp_path / "wanted.txt").write_text("\n".join(wanted.whole))
    command = ("pip", "compile", "--python", sys.executable, tmp_path / "wanted.txt")
    try:
        uv(*command, "-o", tmp_path / "pins.txt", failure="no solution")
    except EngineError as error:
        if missing := re.search(r"there (?:is no version|are no versions) of (\S+)", str(error)):
            pytest.skip(f"the package index lacks {missing[1]}")
        raise
    pins = (tmp_path / "pins.txt").read_text().split()
    transformers = re.search(r"^transformers==\S+", FrontEndNeeds().locks(release)[0].read_text(), re.MULTILINE)[0]
    assert transformers in pins
    assert any(pin.startswith("sglang-kernel==") for pin in pins)
