"""Installed, rather than run from a checkout."""

import subprocess
import sys

import pytest
from uv import find_uv_bin

from support import ROOT, saved


def uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_runs_the_built_in_matrix_from_any_folder(tmp_path, source):
    wanted = f"git+file://{ROOT}"
    if source == "wheel":
        uv("build", "--python", sys.executable, "--out-dir", tmp_path / "dist", ROOT)
        (wanted,) = (tmp_path / "dist").glob("*.whl")
    uv("venv", "--no-project", "--python", sys.executable, tmp_path / "env")
    uv("pip", "install", "--python", tmp_path / "env/bin/python", wanted)
    command = [tmp_path / "env/bin/route-parity", "run", "--case", "qwen3/0.5.10.post1/tools/one"]
    assert subprocess.run(command, cwd=tmp_path, check=False).returncode == 1
    assert saved(tmp_path / "reports")["cells"][0]["causes"] == [
        "function-keys-reordered",
        "strict-default-added",
    ]
    assert (tmp_path / "reports/report.html").exists()
