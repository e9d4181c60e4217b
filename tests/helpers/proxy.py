"""A loopback proxy in front of a real engine, for playing a network's faults and a gateway's."""

import json
import socket
import struct
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from route_parity.engines.sglang.readout import prompt_ids

CHAT = "/v1/chat/completions"
RESET = object()


@dataclass
class Answer:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False


@dataclass
class Call:
    path: str
    raw: bytes
    headers: object
    upstream: httpx.Client

    def __post_init__(self):
        self.body = json.loads(self.raw) if self.raw else None

    def is_chat(self, holding=""):
        return self.path == CHAT and holding.encode() in self.raw

    def forward(self):
        reply = self.upstream.get(self.path) if self.body is None else self.upstream.post(self.path, json=self.body)
        is_json = "json" in reply.headers.get("content-type", "")
        return Answer(reply.json() if is_json else reply.content, reply.status_code)

    def prompt(self):
        """What the engine makes of this chat request."""
        tokens = prompt_ids([self.forward().body])
        return self.upstream.post("/v1/detokenize", json={"tokens": tokens, "skip_special_tokens": False}).json()[
            "text"
        ]

    def answer_from(self, prompt):
        """Reply as a route that gave the model this prompt."""
        reply = self.upstream.post("/generate", json={"text": prompt, "sampling_params": {"max_new_tokens": 1}}).json()
        usage = {"prompt_tokens": reply["meta_info"]["prompt_tokens"]}
        return Answer({"choices": [{"message": {"content": reply["text"]}}], "usage": usage})


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        call = Call(self.path, raw, self.headers, self.server.upstream)
        self.server.calls.append(call)
        answer = self.server.fault(call) or call.forward()
        if answer is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.close_connection = True
            return
        content = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        for name, value in {"content-length": len(content), **answer.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if answer.cut else content)
        self.close_connection = answer.cut

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextmanager
def proxy(upstream, fault=lambda call: None, tls=None):
    """`fault` may change a call's body, and may answer it. The server has `url` and `calls`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.upstream = httpx.Client(base_url=upstream, trust_env=False, verify=False)
        server.fault, server.calls = fault, []
        server.handle_error = lambda *_: None
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
            server.upstream.close()
