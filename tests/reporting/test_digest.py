import io
import tracemalloc
from collections import Counter

import pytest
from rich.console import Console

import sample_reports as samples
from route_parity.core.cell import Edit, Verdict
from route_parity.core.report import Report
from route_parity.reporting import html, junit, markdown, terminal
from route_parity.reporting.digest import digest_of


class HugeCells:
    """Cells that exist only while they are walked, each with its own signature and a prompt of 1 MB."""

    walks = 0

    def __iter__(self):
        self.walks += 1
        for n in range(40):
            yield samples.drift(str(n), "unexplained", prompt=f"{n:>1000000}", signature=str(n))


def test_all_formats_together_walk_the_cells_four_times_and_keep_none():
    cells = HugeCells()
    made = Report(samples.run_info(), cells)
    tracemalloc.start()
    try:
        terminal.show_report(made, Console(file=io.StringIO()))
        for format_ in (junit, markdown, html):
            format_.write(made, io.StringIO())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert cells.walks == 4
    assert peak < 15 * 2**20


def test_a_later_report_does_not_get_an_earlier_ones_digest():
    for verdict in [*Verdict] * 5:
        assert list(digest_of(samples.report(samples.cell(verdict))).grid.values()) == [Counter([verdict])]


@pytest.mark.parametrize(
    "worse",
    [
        {"verdict": Verdict.KNOWN},
        {"causes": ("strict-added", "keys-reordered")},
        {"edits": ()},
        {"edits": (Edit(0, 1, ""), Edit(2, 3, ""))},
    ],
)
def test_the_example_is_the_plainest_new_cell(worse):
    made = samples.report(samples.drift("before", **worse), samples.drift(), samples.drift("after", **worse))
    assert digest_of(made).findings[0].example.cell.case == "tool"
