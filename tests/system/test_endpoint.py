"""HTTP to one server."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpcore
import pytest
from httpcore._backends import sync

from proxy import Answer, proxy
from route_parity.engines.live.careful import CarefulEndpoint
from route_parity.system.endpoint import Access, Endpoint, Reply


@contextmanager
def answering(answer):
    """A loopback server that answers every call itself, so that nothing is forwarded."""
    with proxy("", answer) as server:
        yield server


def pause_before(monkeypatch, owner, name, seconds):
    """As a busy machine can pause any thread."""
    original = getattr(owner, name)

    def late(*args, **kwargs):
        time.sleep(seconds)
        return original(*args, **kwargs)

    monkeypatch.setattr(owner, name, late)


def test_no_thread_loses_its_reply_to_another_threads_check_of_the_connection(monkeypatch):
    # A thread sends after another has found its connection idle, and reads only after the other has polled it.
    pause_before(monkeypatch, httpcore.HTTP11Connection, "handle_request", 0.002)
    pause_before(monkeypatch, sync, "is_socket_readable", 0.01)
    pause_before(monkeypatch, sync.SyncStream, "read", 0.015)
    numbers = list(range(16))
    with (
        answering(lambda call: Answer(call.body, 400)) as server,
        closing(Endpoint(server.url, Access(), retries=0)) as endpoint,
        ThreadPoolExecutor(4) as pool,
    ):
        assert list(pool.map(lambda number: endpoint.post("/", number).json(), numbers)) == numbers


@pytest.mark.parametrize("concurrency", [1, 3])
def test_a_server_gets_as_many_requests_at_once_as_allowed_and_no_more_connections(concurrency):
    all_in_flight, connections = threading.Barrier(concurrency, timeout=60), set()

    def answer_together(call):
        # The server has a thread for each connection, and a connection carries one request at a time.
        connections.add(threading.current_thread())
        all_in_flight.wait()
        return Answer({})

    with (
        answering(answer_together) as server,
        closing(CarefulEndpoint(server.url, Access(), threading.Semaphore(concurrency), retries=0)) as endpoint,
        ThreadPoolExecutor(12) as pool,
    ):
        statuses = set(pool.map(lambda _: endpoint.post("/", {}).status, range(36)))
    assert (statuses, len(connections)) == ({200}, concurrency)


def test_a_closed_endpoint_sends_nothing():
    with answering(lambda call: Answer({})) as server:
        endpoint = Endpoint(server.url, Access())
        endpoint.close()
        with pytest.raises(RuntimeError, match="closed"):
            endpoint.get("/")
    assert server.calls == []


def test_a_refusal_reads_the_same_at_any_time():
    reply = Reply(400, b'{"message": "Bad grammar: [13:45:35] no such type"}')
    assert Endpoint("http://127.0.0.1").complaint(reply) == "HTTP 400: Bad grammar: no such type"
