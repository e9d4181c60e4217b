import pytest

from route_parity.engines.sglang.whole import toolchain

BANNER = """\
Mon Jan  4 18:00:00 2027
+-----------------------------------------------------------------------------------------+
| NVIDIA-SMI 580.95.05              Driver Version: 580.95.05      CUDA Version: {cuda}     |
|-----------------------------------------+------------------------+----------------------+
| GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |"""
NVCC = """\
nvcc: NVIDIA (R) Cuda compiler driver
Copyright (c) 2005-2025 NVIDIA Corporation
Cuda compilation tools, release {cuda}, V{cuda}.88"""
QUERY = "--query-gpu=index,uuid,memory.free --format=csv,noheader,nounits"


class GpuHost:
    """A PATH that holds only scripts in place of nvidia-smi and the compilers."""

    def __init__(self, folder):
        self.bin = folder

    def program(self, name, script=""):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def gpus(self, *free_mebibytes, cuda="13.0"):
        rows = "\n".join(
            f"{at}, GPU-{at:08x}-5d1c-4a0e-9b7f-c2a4e6f80b13, {free}" for at, free in enumerate(free_mebibytes)
        )
        self.program(
            "nvidia-smi",
            f"case \"$*\" in\n'') echo '{BANNER.format(cuda=cuda)}';;\n'{QUERY}') echo '{rows}';;\n*) exit 2;;\nesac",
        )

    def nvcc(self, cuda):
        self.program("nvcc", f"echo '{NVCC.format(cuda=cuda)}'")

    def remove(self, *names):
        for name in names:
            (self.bin / name).unlink()


@pytest.fixture
def gpu_host(tmp_path, monkeypatch):
    """It has one H100 and all the tools."""
    host = GpuHost(tmp_path / "bin")
    host.bin.mkdir()
    host.gpus(81000)
    host.nvcc("13.0")
    host.program("c++")
    host.program("gcc")
    (tmp_path / "Python.h").touch()
    for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_HOME", "CUDA_PATH", "CC", "CXX", "C_INCLUDE_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(host.bin))
    monkeypatch.setenv("CPATH", str(tmp_path))
    monkeypatch.setattr(toolchain, "_USUAL_NVCC", tmp_path / "cuda/bin/nvcc")
    return host
