"""Installed, rather than run from a checkout."""

import json
import os
import subprocess
import sys
import tomllib

import msgspec
import pytest
from packaging.requirements import Requirement
from uv import find_uv_bin

import route_parity
from support import ROOT, SMOLLM2, saved

pytestmark = pytest.mark.engine

ONE_COLUMN = {"families": "llama-3.1", "releases": "0.5.20"}
THROUGH_THE_API = """
import json, sys, msgspec, route_parity
cells = list(route_parity.run(**json.loads(sys.argv[1])).cells)
assert not {"transformers", "tokenizers"} & set(sys.modules)
sys.stdout.buffer.write(msgspec.json.encode(cells))
"""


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


def oldest_supported(*names):
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    return [f"{each.name}=={bound.version}" for each in declared if each.name in names for bound in each.specifier]


def without_repro(cells):
    """That line names the environment's own command."""
    return [cell | {"repro": None} for cell in json.loads(cells)]


def test_beside_the_oldest_transformers_it_replaces_nothing_and_gives_the_same_cells(tmp_path):
    python = tmp_path / "env/bin/python"

    def installed():
        return set(subprocess.check_output([find_uv_bin(), "--quiet", "pip", "freeze", "--python", python]).split())

    uv("venv", "--no-project", "--python", sys.executable, tmp_path / "env")
    uv("pip", "install", "--python", python, *oldest_supported("transformers", "huggingface-hub"))
    stack = installed()
    uv("pip", "install", "--python", python, ROOT)
    assert b"transformers==4.57.0" in stack and stack < installed()

    output = subprocess.check_output([python, "-c", THROUGH_THE_API, json.dumps(ONE_COLUMN)], cwd=tmp_path)
    cells = list(route_parity.run(**ONE_COLUMN).cells)
    assert without_repro(output) == without_repro(msgspec.json.encode(cells))
    assert {"match", "drift"} <= {cell.verdict for cell in cells}

    fetch = "from route_parity.models import hub; from route_parity.core.progress import SILENT\n"
    fetch += f"assert (hub.download({SMOLLM2!r}, SILENT) / 'tokenizer.json').exists()"
    subprocess.run([python, "-c", fetch], env=os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub")}, check=True)
