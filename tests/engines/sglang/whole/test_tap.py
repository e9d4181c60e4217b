"""Tying replies to the scheduler's notes, against a server that only writes notes."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest

from route_parity.engines.sglang.whole.tap import TappedEndpoint

# For each path: the request's id as the scheduler sees it, and the reply.
SHAPES = {
    "/chat": lambda rid: (rid, {"id": rid}),
    "/generate": lambda rid: (rid, {"meta_info": {"id": rid}}),
    "/responses": lambda rid: (rid, {"response": {"id": rid}}),
    "/rust": lambda rid: (f"{rid}-0#00d764ee00000002", {"id": rid}),
    "/messages": lambda rid: (rid, {"id": f"msg_{uuid4().hex}"}),
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, server = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server
        rid, reply = SHAPES[body.get("shape", self.path)](uuid4().hex)
        server.in_flight.append(body)
        for note in [[rid, body["ids"]]] * 2 + body.get("stray", []):
            server.notes.write(f"{json.dumps(note)}\n".encode())
        if body.get("meet"):
            server.meeting.wait()
        # It leaves time for another request to arrive, if one may.
        threading.Event().wait(0.01)
        server.company.append((body, len(server.in_flight) - 1))
        server.in_flight.remove(body)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, (tmp_path / "notes").open("a+b", 0) as notes:
        server.notes, server.in_flight, server.company = notes, [], []
        server.meeting = threading.Barrier(4, timeout=30)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def read(server, *rounds, overlap=True):
    """The prompts of the last round. A round's requests are posted from four threads."""
    url = f"http://127.0.0.1:{server.server_port}"
    with closing(TappedEndpoint(url, server.notes, overlap=overlap, retries=0)) as tap, ThreadPoolExecutor(4) as pool:

        def one(request):
            tap.post(*request)
            return tap.last_prompt()

        return [list(pool.map(one, requests)) for requests in rounds][-1]


@pytest.mark.parametrize("path", ["/chat", "/generate", "/responses", "/rust"])
def test_requests_that_are_in_flight_together_get_their_own_prompts(server, path):
    together = [(path, {"ids": [number], "meet": True}) for number in range(4)]
    assert read(server, [(path, {"ids": [9]})], together) == [[0], [1], [2], [3]]


def test_a_request_that_its_reply_may_not_name_goes_alone(server):
    mixed = [("/chat", {"ids": [n]}) if n % 3 else ("/messages", {"ids": [n], "alone": True}) for n in range(30)]
    assert read(server, mixed) == [[n] for n in range(30)]
    assert [others for body, others in server.company if body.get("alone")] == [0] * 10


def test_a_reply_that_unexpectedly_names_nothing_is_read_again_alone(server):
    together = [("/chat", {"ids": [n], "shape": "/messages"}) for n in range(8)]
    assert read(server, [("/chat", {"ids": [9]})], together) == [[n] for n in range(8)]


def test_the_note_of_a_request_that_timed_out_is_given_to_no_other(server):
    body = {"ids": [1], "stray": [["late", [2]]]}
    assert read(server, [("/chat", body), ("/messages", body)]) == [[1], None]


def test_without_overlap_every_request_goes_alone(server):
    assert read(server, [("/chat", {"ids": [n]}) for n in range(12)], overlap=False) == [[n] for n in range(12)]
    assert {others for _, others in server.company} == {0}


def test_old_notes_do_not_pile_up(server):
    read(server, *[[("/chat", {"ids": [n]})] for n in range(5)])
    server.notes.seek(0)
    assert {json.loads(line)[1][0] for line in server.notes} == {4}
