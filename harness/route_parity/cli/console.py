"""Where commands print: results to standard output, progress to standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from route_parity.core.progress import Progress


def console(*, stderr: bool = False) -> Console:
    """Markup is off: what is printed includes users' text."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=stderr)


class _Lines(Progress):
    """For a log."""

    def __init__(self, out: Console) -> None:
        self._out = out

    @contextmanager
    def step(self, description: str) -> Iterator[None]:
        self.notice(f"{description} ...")
        yield

    def notice(self, message: str) -> None:
        self._out.print(message)


class _Bars(_Lines):
    def __init__(self, out: Console, display: bars.Progress) -> None:
        super().__init__(out)
        self._display = display
        self._cells = display.add_task("Cells", visible=False)

    @contextmanager
    def step(self, description: str) -> Iterator[None]:
        task = self._display.add_task(description, total=None)
        try:
            yield
        finally:
            self._display.remove_task(task)

    def expect(self, cells: int) -> None:
        self._display.update(self._cells, total=cells, description=f"{cells:,} cells", visible=True)

    def advance(self, cells: int) -> None:
        self._display.advance(self._cells, cells)


@contextmanager
def showing_progress() -> Iterator[Progress]:
    out = console(stderr=True)
    if not out.is_terminal:
        yield _Lines(out)
        return
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
    )
    with bars.Progress(
        *columns, bars.TimeElapsedColumn(), console=out, transient=True, refresh_per_second=4
    ) as display:
        yield _Bars(out, display)
