"""What a server leaves behind when it does not get to serve."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil
import pytest

from route_parity.core.errors import EngineError
from route_parity.engines.sglang.project import GUEST
from route_parity.system.process import Process, new_scratch
from route_parity.system.tether import SHARED_MEMORY_CLAIMS, remove_shared_memory
from support import COMMAND, survivors

SHARED = Path("/dev/shm")
# It makes what SGLang makes, and opens a segment that is not its own.
SERVER = """
import json, multiprocessing, os, sys
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

lock, segment = multiprocessing.get_context("spawn").Lock(), SharedMemory(create=True, size=8)
openmp = Path(f"/dev/shm/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}")
openmp.touch()
other = SharedMemory(sys.argv[1])
# SGLang kills its whole tree as it fails, and with it the process that would clean up.
os.kill(multiprocessing.resource_tracker._resource_tracker._pid, 9)
input()
print(json.dumps([f"sem.{lock._semlock.name[1:]}", segment.name, openmp.name]), flush=True)
# The next line of input crashes it.
input()
os.kill(os.getpid(), 9)
"""
HARNESS = """
import json, sys, time
from pathlib import Path
from route_parity.system.process import Process

command, variables, scratch = json.loads(sys.argv[1])
server = Process(command, variables, scratch=Path(scratch), dialogue=True)
print(json.dumps(server.ask("start")), flush=True)
time.sleep(600)
"""


@pytest.fixture
def anothers():
    file = SHARED / f"psm_{uuid4().hex[:8]}"
    file.write_bytes(b"harbour")
    yield file
    file.unlink()


def launch(anothers):
    scratch = new_scratch()
    variables = {
        "PYTHONPATH": f"{GUEST / 'whole'}:{GUEST}",
        "ROUTE_PARITY_SHARED_MEMORY": str(scratch / SHARED_MEMORY_CLAIMS),
    }
    return [sys.executable, "-c", SERVER, anothers.name], variables, scratch


def existing(names):
    return [name for name in names if (SHARED / name).exists()]


@pytest.mark.parametrize("fate", ["crash", "hang"])
def test_a_server_that_crashes_or_is_stopped_leaves_only_what_is_another_s(anothers, fate):
    command, variables, scratch = launch(anothers)
    with Process(command, variables, scratch=scratch, dialogue=True) as server:
        made = server.ask("start")
        assert len(existing(made)) == 3
        if fate == "crash":
            with pytest.raises(EngineError):
                server.ask("crash")
            server.wait()
    assert existing([*made, anothers.name]) == [anothers.name]


@pytest.mark.engine
def test_a_harness_that_is_killed_leaves_nothing_either(anothers):
    command, variables, scratch = launch(anothers)
    order = json.dumps([command, variables, str(scratch)])
    with subprocess.Popen([sys.executable, "-c", HARNESS, order], stdout=subprocess.PIPE) as harness:
        made = json.loads(harness.stdout.readline())
        processes = psutil.Process(harness.pid).children(recursive=True)
        assert len(existing(made)) == 3
        harness.kill()
    assert not survivors(processes, seconds=60)
    assert existing([*made, anothers.name]) == [anothers.name]


def test_a_file_whose_pid_is_in_use_again_or_whose_claim_is_unfinished_stays(anothers, tmp_path):
    reused = SHARED / f"{anothers.name}_{os.getpid()}_0"
    reused.touch()
    (tmp_path / "claims").write_text(f"{os.getpid()} {reused.name}\n1 {anothers.name}")
    remove_shared_memory(tmp_path / "claims")
    kept = existing([reused.name, anothers.name])
    reused.unlink(missing_ok=True)
    assert kept == [reused.name, anothers.name]


@pytest.mark.engine
def test_a_real_failed_start_leaves_its_whole_log_and_no_shared_memory(tmp_path):
    """The template is read only once the scheduler has loaded."""
    (tmp_path / "broken.json").write_text("{")
    secret = f"tide{uuid4().hex}"
    flags = f"--chat-template broken.json --weight-version {secret}"
    command = [*COMMAND, "run", "--engine", "cpu", "--family", "qwen3", "--release", "1.0.1", "--case", "basic/plain"]
    mapped = set()
    with psutil.Popen([*command, f"--server-arg={flags}"], cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            mapped |= shared_memory_of(run)
            time.sleep(0.1)
    assert run.returncode == 2
    assert any(name.startswith("__KMP") for name in mapped)
    assert existing(mapped) == []
    (log,) = (tmp_path / "reports/server-logs").iterdir()
    text = log.read_text()
    assert "weight_version" in text and "JSONDecodeError" in text
    assert secret not in text + (tmp_path / "reports/report.json").read_text()


@pytest.mark.engine
def test_a_real_start_that_is_interrupted_leaves_no_shared_memory(tmp_path):
    command = [*COMMAND, "run", "--engine", "cpu", "--family", "qwen3", "--release", "1.0.1"]
    mapped = set()
    with psutil.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as run:
        while not any(name.startswith("sglang_loads") for name in existing(mapped)):
            assert run.poll() is None
            mapped |= shared_memory_of(run)
            time.sleep(0.1)
        run.send_signal(signal.SIGINT)
    assert existing(mapped) == []
    assert not list(tmp_path.glob("reports/server-logs/*"))


def shared_memory_of(run):
    names = set()
    with suppress(psutil.Error, OSError):
        for child in run.children(recursive=True):
            names |= set(re.findall(r"/dev/shm/(\S+)", Path(f"/proc/{child.pid}/maps").read_text()))
            names |= {file.name for file in SHARED.glob(f"__KMP_REGISTERED_LIB_{child.pid}_*")}
    return names
