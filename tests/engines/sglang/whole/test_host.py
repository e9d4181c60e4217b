"""What `--engine cuda` checks of a host before it downloads anything."""

import json
import shutil
import sys
import venv
from types import SimpleNamespace

import pytest

from internals import session_of
from route_parity.core.errors import EngineError
from route_parity.core.progress import Progress
from route_parity.engines.sglang.project import PROJECT
from route_parity.engines.sglang.whole import host
from route_parity.installs.names import build_name
from support import SMOLLM2, cli


@pytest.fixture(autouse=True)
def disk(tmp_path, monkeypatch):
    usage = SimpleNamespace(free=500e9)
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    return usage


def check(*builds):
    """What it says: its error, or its notices."""
    progress, notices = Progress(), []
    progress.notice = notices.append
    try:
        host.check_host([build_name(PROJECT, str(each)) for each in builds], progress)
    except EngineError as error:
        return f"refused: {error}"
    return "\n".join(notices)


def environment(folder, cuda, nvcc=False):
    venv.create(folder, symlinks=True)
    packages = folder / f"lib/python3.{sys.version_info.minor}/site-packages"
    (packages / "torch").mkdir()
    (packages / "torch/__init__.py").write_text("raise SystemExit('too slow to import')")
    (packages / "torch/version.py").write_text(f"debug = False\ncuda: Optional[str] = '{cuda}'\nhip = None\n")
    if nvcc:
        (packages / "nvidia/cu13/bin").mkdir(parents=True)
        (packages / "nvidia/cu13/bin/nvcc").touch()
    return folder


def test_a_host_with_everything_passes(gpu_host):
    assert check(*PROJECT.locked, "latest") == ""


def test_all_that_is_missing_is_in_one_message(gpu_host, disk, tmp_path, monkeypatch):
    gpu_host.gpus(81000, cuda="12.4")
    gpu_host.remove("nvcc", "c++", "gcc")
    gpu_host.program("python", f"echo '{json.dumps({'include': '/no/include', 'cuda': None, 'has_nvcc': False})}'")
    monkeypatch.setattr(host, "PYTHON", str(gpu_host.bin / "python"))
    monkeypatch.delenv("CPATH")
    disk.free = 2e9
    _, driver, nvcc, cxx, cc, headers, room, instead = check("0.5.10.post1", "0.5.20").splitlines()
    assert "runs CUDA 12.4, and CUDA 13 is needed by SGLang 0.5.20. Update the driver to 580" in driver
    assert "no nvcc" in nvcc and "CUDA_HOME" in nvcc
    assert "no C++ compiler" in cxx and "no C compiler" in cc
    assert "no Python.h in /no/include" in headers
    assert f"11 GB in {tmp_path / 'cache'}, which has 2.0 GB free" in room
    assert "--release /opt/venv" in instead


def test_the_command_stops_before_any_download(gpu_host, tmp_path):
    gpu_host.gpus(81000, cuda="12.8")
    env = {"HF_HOME": str(tmp_path / "hub")}
    result = cli("run", "--engine", "cuda", "--model", SMOLLM2, "--release", "latest", cwd=tmp_path, env=env)
    assert result.returncode == 2
    assert "The driver runs CUDA 12.8" in result.stderr
    assert not (tmp_path / "cache").exists() and not (tmp_path / "hub").exists()


@pytest.mark.parametrize(
    ("driver", "nvcc", "release", "fault"),
    [
        ("12.2", "12.9", "0.5.10.post1", None),
        ("13.1", "12.4", "0.5.10.post1", None),
        ("N/A", "13.0", "1.0.1", None),
        ("11.8", "12.0", "0.5.10.post1", "to 525 or later"),
        ("12.9", "12.9", "latest", "to 580 or later"),
        ("12.9", "13.0", "0.5.10.post1", "the driver runs only CUDA 12"),
        ("13.0", "11.5", "1.0.1", "cannot compile C++20"),
        ("13.0", None, "0.5.23", "no nvcc"),
        ("13.0", None, "1.0.1", None),
        ("13.0", None, "latest", None),
    ],
)
def test_each_release_is_held_to_its_own_needs(gpu_host, driver, nvcc, release, fault):
    gpu_host.gpus(81000, cuda=driver)
    gpu_host.remove("nvcc")
    if nvcc:
        gpu_host.nvcc(nvcc)
    said = check(release)
    assert fault in said if fault else said == ""


def test_tools_are_looked_for_where_the_variables_point(gpu_host, tmp_path, monkeypatch):
    gpu_host.remove("c++")
    monkeypatch.setenv("CXX", "gcc -x c++")
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    assert check("0.5.20") == ""
    monkeypatch.setenv("CXX", "g++-99")
    monkeypatch.setenv("CUDA_HOME", str(tmp_path / "gone"))
    said = check("1.0.1")
    assert "CXX names g++-99" in said and f"no {tmp_path}/gone/bin/nvcc" in said


def test_a_cached_release_needs_no_disk(gpu_host, disk, tmp_path):
    disk.free = 1e9
    for name in ("cuda-1.0.1-0123456789", "cpu-0.5.20-0123456789"):
        (tmp_path / "cache/environments" / name).mkdir(parents=True)
        (tmp_path / "cache/environments" / f"{name}.lock").touch()
    assert check("1.0.1", "latest") == ""
    assert "at least 3 GB" in check("1.0.1", "0.5.20")


def test_an_environment_needs_no_disk_and_is_held_to_its_own_torch(gpu_host, disk, tmp_path):
    disk.free = 0
    gpu_host.gpus(81000, cuda="12.8")
    gpu_host.nvcc("12.8")
    assert check(environment(tmp_path / "old", "12.9")) == ""
    assert "CUDA 13 is needed by SGLang new" in check(environment(tmp_path / "new", "13.0"))


def test_an_environment_without_compilers_is_tried_with_a_notice(gpu_host, tmp_path):
    gpu_host.remove("nvcc")
    assert check(environment(tmp_path / "bare", "13.0")).startswith("SGLang bare may fail to compile")
    assert check(environment(tmp_path / "full", "13.0", nvcc=True)) == ""


@pytest.mark.parametrize(("release", "needs_13"), [("0.5.10.post1", False), ("0.5.11", True), ("latest", True)])
def test_the_first_release_for_cuda_13_is_refused_on_a_driver_for_12(gpu_host, release, needs_13):
    gpu_host.gpus(81000, cuda="12.4")
    gpu_host.remove("c++")
    with pytest.raises(EngineError) as refusal, session_of(engine="cuda", releases=(release,)):
        pass
    assert ("CUDA 13 is needed" in str(refusal.value)) == needs_13
