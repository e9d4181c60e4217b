"""httpx clients, each lent to one thread at a time.

Threads cannot share one. Its pool, httpcore's, sees that a connection is idle and then polls it, while the thread that
was given the connection sends on it. The pool takes the reply for a hang-up and closes the socket under that thread,
which then waits out its time-out.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import httpx


class Clients:
    def __init__(self, new_client: Callable[[], httpx.Client]) -> None:
        self._new_client = new_client
        self._lock = threading.Lock()
        # One is made now, so that a bad proxy setting shows before the first request.
        self._all = [new_client()]
        self._idle = self._all.copy()
        self._closed = False

    @contextmanager
    def borrow(self) -> Iterator[httpx.Client]:
        client = self._take()
        try:
            yield client
        finally:
            with self._lock:
                self._idle.append(client)

    def _take(self) -> httpx.Client:
        with self._lock:
            if self._closed:
                raise RuntimeError("cannot send a request: the endpoint is closed")
            if self._idle:
                return self._idle.pop()
            client = self._new_client()
            self._all.append(client)
            return client

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for client in self._all:
                client.close()
