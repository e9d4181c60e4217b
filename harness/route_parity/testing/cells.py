"""The tests that `pytest --route-parity` adds."""

import pytest

from route_parity.core.cell import Cell, Verdict
from route_parity.reporting.excerpt import describe, why_not_compared
from route_parity.testing.matrix import Matrix


def test_cell(parity_cell: Cell, parity_matrix: Matrix) -> None:
    report = parity_matrix.report
    if report.status_of(parity_cell.standing):
        pytest.fail(describe(parity_cell, report.causes), pytrace=False)
    if parity_cell.verdict is Verdict.KNOWN:
        pytest.xfail(f"{', '.join(parity_cell.causes)}: {' '.join(parity_cell.accepted)}")
    if parity_cell.verdict in (Verdict.REFUSED, Verdict.UNSUPPORTED):
        pytest.skip(why_not_compared(parity_cell))


def test_gate(parity_matrix: Matrix) -> None:
    """What fails a run beside its cells."""
    report = parity_matrix.report
    problems = [*report.errors, *report.failures]
    if report.compared_nothing:
        problems.append("Nothing was compared.")
    if problems:
        pytest.fail("\n".join(problems), pytrace=False)
