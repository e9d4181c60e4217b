"""Letting requests overlap, except those that must have the server to themselves."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Turns:
    def __init__(self, on_idle: Callable[[], object]) -> None:
        """`on_idle` is called before a turn that starts with none under way."""
        self._on_idle = on_idle
        # Whoever waits to be alone holds the door, so that later turns cannot keep it waiting.
        self._door = threading.Lock()
        self._changed = threading.Condition()
        self._sharing = 0

    @contextmanager
    def alone(self) -> Iterator[None]:
        with self._door:
            with self._changed:
                self._changed.wait_for(lambda: not self._sharing)
            self._on_idle()
            yield

    @contextmanager
    def shared(self) -> Iterator[None]:
        with self._door, self._changed:
            if not self._sharing:
                self._on_idle()
            self._sharing += 1
        try:
            yield
        finally:
            with self._changed:
                self._sharing -= 1
                self._changed.notify()
