"""Real whole servers with several requests in flight, and with several replicas."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from ipaddress import ip_address
from itertools import count

import psutil
import pytest
from msgspec.structs import replace

import route_parity
from internals import session_of, sglang
from route_parity.apis.replies import events_of

pytestmark = pytest.mark.engine

CHAT = "/v1/chat/completions"


@contextmanager
def serving(release, kind, **settings):
    with session_of(engine="cpu", families=("qwen3",), releases=(release,), **settings) as session:
        family = session.library.family("qwen3")
        with session.launchers[0].serve(family, sglang(release), [kind]) as servers:
            yield servers[kind], session.library.tokenizer("qwen3")


def requests(model, paths):
    """For each path: how to ask it a text."""

    def chat(**fields):
        return lambda text: {"model": model, "messages": [{"role": "user", "content": text}], "max_tokens": 1, **fields}

    variants = ({}, {"stream": True}, {"n": 2}, {"n": 2, "stream": True})
    every = [
        *((CHAT, chat(**fields)) for fields in variants),
        ("/generate", lambda text: {"text": text, "sampling_params": {"max_new_tokens": 1}}),
        ("/v1/messages", chat()),
        ("/v1/responses", lambda text: {"model": model, "input": text, "max_output_tokens": 8}),
    ]
    return [(path, body) for path, body in every if path in (CHAT, "/generate", *paths)]


def assert_each_gets_its_own_prompt(server, tokenizer, paths=()):
    def read(number, request):
        path, body = request
        reply = server.endpoint.post(path, body(f"Berth {number}."))
        assert reply.status == 200, reply
        assert f"Berth {number}." in tokenizer.decode(server.prompt_ids(events_of(reply)))

    with ThreadPoolExecutor(server.lanes) as pool:
        list(pool.map(read, count(), requests(server.model, paths) * 8))
    assert server.lanes > 1
    assert server.endpoint._naming_paths == {CHAT, "/generate", *paths} - {"/v1/messages"}


@pytest.mark.parametrize(
    ("release", "kind", "paths"),
    [
        ("1.0.1", "chat", ("/v1/messages", "/v1/responses")),
        pytest.param("1.0.1", "rust", ("/v1/messages",), marks=pytest.mark.slow),
        pytest.param("0.5.20", "rust", (), marks=pytest.mark.slow),
        pytest.param("0.5.10.post1", "chat", ("/v1/messages",), marks=pytest.mark.slow),
    ],
)
def test_every_api_gets_its_own_prompt(release, kind, paths):
    with serving(release, kind) as (server, tokenizer):
        assert_each_gets_its_own_prompt(server, tokenizer, paths)


@pytest.mark.slow
@pytest.mark.parametrize(("release", "cores"), [("0.5.10.post1", "all"), ("1.0.1", "0|0")])
def test_replicas_meet_apart_and_are_all_read(release, cores, monkeypatch):
    # On the CPU, 1.0.1 otherwise wants a NUMA node for each replica.
    monkeypatch.setenv("SGLANG_CPU_OMP_THREADS_BIND", cores)
    with serving(release, "chat", server_args=("--dp 2",)) as (server, tokenizer):
        assert len(list(server._launch.scratch.glob("rendezvous*"))) == 2
        assert_each_gets_its_own_prompt(server, tokenizer)
        sockets = [each for child in psutil.Process().children(recursive=True) for each in child.net_connections()]
        assert all(ip_address(each.laddr.ip).is_loopback for each in sockets if each.status == psutil.CONN_LISTEN)


@pytest.mark.slow
def test_the_cells_are_the_same_at_once_as_one_after_another():
    settings = {"engine": "cpu", "families": ("qwen3", "llama-3.1"), "releases": "1.0.1"}
    settings |= {"routes": "queued,chat,messages", "cases": ("key-order/*", "controls/stream/*", "tools/*")}

    def cells(**limits):
        """Less the command that repeats each, which has the limits in it."""
        return [replace(cell, repro=None) for cell in route_parity.run(**settings, **limits).cells]

    in_turn = cells(servers=1, concurrency=1)
    assert cells(servers=2) == in_turn
    assert {"match", "drift"} <= {cell.verdict for cell in in_turn}
    assert "unmeasured" not in {cell.verdict for cell in in_turn}
