"""How many whole servers run at once, and on which GPUs."""

from collections import Counter
from contextlib import ExitStack

import pytest

from internals import session_of, sglang
from route_parity.core.errors import EngineError, ParityError
from route_parity.engines.sglang.frontend import FrontEndNeeds
from route_parity.engines.sglang.whole import disk, launcher
from route_parity.engines.sglang.whole.capacity import Capacity
from route_parity.engines.sglang.whole.gpus import chosen_gpus
from route_parity.system import machine

H100 = 81000
GB = 10**9


@pytest.fixture
def size(monkeypatch):
    def set_size(cores=16, gigabytes=128):
        monkeypatch.setattr(machine, "cores", lambda: cores)
        monkeypatch.setattr(machine, "available_memory", lambda: gigabytes * GB)

    monkeypatch.setattr(disk, "_gigabytes_needed", lambda _: 0)
    set_size()
    return set_size


def slots(**settings):
    with session_of(**{"engine": "cuda", "families": ("qwen3",), "releases": ("1.0.1",)} | settings) as session:
        return session.slots_at_once


@pytest.mark.parametrize(
    ("free", "settings", "expected"),
    [
        ([H100], {}, 16),
        ([H100], {"routes": ("queued,rust",)}, 8),
        ([H100], {"servers": 3}, 3),
        ([8000, 500, 8000], {}, 10),
        ([500], {}, 1),
        (["[N/A]"] * 2, {}, 2),
        ([H100] * 2, {"tp": 2}, 8),
        ([H100] * 8, {"weights": "real"}, 8),
        ([H100] * 8, {"weights": "real", "gpus": "1,3,5", "tp": 2}, 1),
        ([H100, 9000, H100], {"weights": "real"}, 2),
        ([H100] * 8, {"weights": "real", "tp": 8, "server_args": ("--tensor-parallel-size=2",)}, 4),
        ([H100] * 8, {"weights": "real", "server_args": ("--tp 2 --dp 2",)}, 2),
        ([H100] * 8, {"weights": "real", "server_args": ("--tp-size 2 --pp-size 4",)}, 1),
        ([H100] * 8, {"weights": "real", "server_args": ("--tp 4 --dp 4 --enable-dp-attention",)}, 2),
        ([H100] * 8, {"weights": "real", "server_args": ("--config sglang.yaml",)}, 1),
        ([], {"engine": "cpu"}, 16),
        ([], {"engine": "cpu", "weights": "real"}, 1),
    ],
)
def test_as_many_run_as_fit(gpu_host, size, free, settings, expected):
    gpu_host.gpus(*free)
    assert slots(**settings) == expected


def test_little_memory_holds_few(gpu_host, size):
    size(gigabytes=16)
    assert (slots(), slots(engine="cpu")) == (3, 6)


def test_pasted_flags_that_need_more_gpus_are_refused(gpu_host):
    gpu_host.gpus(H100, H100)
    with pytest.raises(ParityError, match="ask for 4 GPUs, and this run may use 2"):
        slots(server_args=("--tp 2 --dp 2",))


@pytest.mark.parametrize(
    ("visible", "names"), [("2,0", ["2", "0"]), ("1,-1,0", ["1"]), ("MIG-3f2a", ["MIG-3f2a"]), ("0, 1", ["0", "1"])]
)
def test_the_environment_s_gpus_are_read_as_cuda_reads_them(gpu_host, monkeypatch, visible, names):
    gpu_host.gpus(H100, H100, H100)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert [gpu.name for gpu in chosen_gpus(None)] == names


def test_servers_spread_over_the_gpus_that_have_room(gpu_host):
    gpu_host.gpus(2000, H100, 500, H100)
    capacity = Capacity(chosen_gpus(None))
    with ExitStack() as stack:
        given = Counter(stack.enter_context(capacity.gpus_for(1, tiny=True)) for _ in range(7))
    assert given == {("0",): 1, ("1",): 3, ("3",): 3}


def test_a_group_is_given_again_once_it_is_free_and_shared_when_none_is(gpu_host):
    gpu_host.gpus(*[H100] * 5)
    capacity = Capacity(chosen_gpus(None))
    with capacity.gpus_for(2, tiny=False) as first:
        with capacity.gpus_for(2, tiny=False) as second:
            pass
        with capacity.gpus_for(2, tiny=False) as third, capacity.gpus_for(2, tiny=False) as fourth:
            assert (first, second, third, fourth) == (("0", "1"), ("2", "3"), ("2", "3"), ("0", "1"))


@pytest.mark.engine
def test_a_server_is_started_on_its_own_group(gpu_host, size, monkeypatch):
    gpu_host.gpus(H100, 70000, H100, H100, H100)

    def start(command, variables, **_):
        assert "--base-gpu-id" not in command
        raise EngineError(f"on {variables['CUDA_VISIBLE_DEVICES']} by {variables['CUDA_DEVICE_ORDER']}")

    monkeypatch.setattr(launcher, "Process", start)
    monkeypatch.setattr(launcher.Whole, "needs", lambda _: FrontEndNeeds())
    flags = ("--tp 2 --base-gpu-id 4",)
    with session_of(engine="cuda", gpus="1,2,3,4", releases=("1.0.1",), server_args=flags) as session:
        serving = session.launchers[0].serve(session.library.family("qwen3"), sglang("1.0.1"), ["chat"])
        with pytest.raises(EngineError, match="on 3,4 by PCI_BUS_ID"), serving:
            pass


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/pod/job",
            {
                "pod/job/cpu.max": "max 100000",
                "pod/job/memory.max": "max",
                "pod/job/memory.current": "5",
                "pod/cpu.max": "250000 100000",
                "pod/memory.max": "9000",
                "pod/memory.current": "8000",
                "pod/memory.stat": "anon 5000\nactive_file 1000\ninactive_file 2000",
            },
        ),
        (
            "4:memory:/docker/f00d\n3:cpu,cpuacct:/docker/f00d\n0::/",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": "300000",
                "cpu,cpuacct/cpu.cfs_period_us": "100000",
                "memory/memory.limit_in_bytes": "9000",
                "memory/memory.usage_in_bytes": "8000",
                "memory/memory.stat": "inactive_file 1\ntotal_active_file 1000\ntotal_inactive_file 2000",
            },
        ),
    ],
    ids=["version-2", "version-1"],
)
def test_a_container_s_limits_count(tmp_path, monkeypatch, membership, files):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(machine, "_CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(machine.os, "sched_getaffinity", lambda _: range(64))
    assert (machine.cores(), machine.available_memory()) == (3, 4000)
