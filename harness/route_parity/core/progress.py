"""How long work tells a front end where it is."""

from collections.abc import Iterator
from contextlib import contextmanager


class Progress:
    """Says nothing. A front end overrides what it can show; any thread may call."""

    @contextmanager
    def step(self, description: str) -> Iterator[None]:
        """Work of unknown length, such as an install."""
        yield

    def notice(self, message: str) -> None: ...

    def expect(self, cells: int) -> None: ...

    def advance(self, cells: int) -> None: ...


SILENT = Progress()
