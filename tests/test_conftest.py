"""A test that starts an engine cannot get into `make test-quick`."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT

TESTS = """
import pytest
from internals import front_end
from support import cli

@pytest.fixture(scope="module")
def shared():
    return front_end("1.0.1")

def test_directly():
    front_end("1.0.1")

def test_in_a_shared_fixture(shared):
    pass

def test_with_a_cache_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path))
    front_end("1.0.1")

def test_through_the_command(tmp_path):
    cli("run", "--case", "qwen3/1.0.1/basic/plain", cwd=tmp_path)

def test_on_the_live_server(live):
    pass

def test_innocent():
    pass
"""


@pytest.mark.engine
def test_an_unmarked_test_that_needs_an_engine_is_told_the_mark(tmp_path):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_unmarked.py").write_text(TESTS)
    # A wide terminal, so that the summary does not cut the message.
    env = os.environ | {"PYTHONPATH": str(ROOT / "tests/helpers"), "COLUMNS": "300"}
    command = [sys.executable, "-m", "pytest", "-rA", "--tb=no", "--basetemp", tmp_path / "temp"]
    output = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False).stdout
    told = re.findall(r"^(?:FAILED|ERROR) \S+::(\w+) - .*Add @pytest.mark.engine", output, re.MULTILINE)
    assert {*told, "test_innocent"} == set(re.findall(r"def (test_\w+)", TESTS)), output
    assert "PASSED test_unmarked.py::test_innocent" in output
