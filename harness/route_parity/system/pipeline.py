"""HTTP/1.1 pipelining, which httpx lacks: many requests on one connection, answered in order.

Only for a server that we started. It then works through them without waiting for the harness in between.
"""

import socket
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from httptools import HttpParserError, HttpResponseParser

from route_parity.core import wire
from route_parity.system.endpoint import Endpoint, Reply
from route_parity.system.process import LOOPBACK


class _Replies:
    """The parser calls its `on_` methods."""

    def __init__(self) -> None:
        self.whole: list[Reply] = []
        self._chunks: list[bytes] = []
        self.on_body = self._chunks.append
        self.parser = HttpResponseParser(self)

    def on_message_complete(self) -> None:
        self.whole.append(Reply(self.parser.get_status_code(), b"".join(self._chunks)))
        self._chunks.clear()


def _send(line: socket.socket, requests: bytes) -> None:
    with suppress(OSError):
        line.sendall(requests)


class PipeliningEndpoint(Endpoint):
    def __init__(self, port: int, **limits: Any) -> None:
        super().__init__(f"http://{LOOPBACK}:{port}", **limits)
        self._port = port

    def post_all(self, path: str, bodies: Sequence[object], headers: Mapping[str, str]) -> list[Reply]:
        """The replies that came before the connection ended or timed out. Nothing is retried."""
        fields = {"host": f"{LOOPBACK}:{self._port}", **self._headers, **headers}
        head = f"POST {path} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        contents = (wire.dumps(body).encode() for body in bodies)
        requests = b"".join(b"%bcontent-length: %d\r\n\r\n%b" % (head.encode(), len(each), each) for each in contents)
        replies, address = _Replies(), (LOOPBACK, self._port)
        with (
            suppress(OSError, HttpParserError),
            socket.create_connection(address, self._timeout) as line,
        ):
            # The server stops reading while its replies go unread.
            threading.Thread(target=_send, args=(line, requests), daemon=True).start()
            while len(replies.whole) < len(bodies) and (data := line.recv(1 << 16)):
                replies.parser.feed_data(data)
        return replies.whole
