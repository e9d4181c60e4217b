"""The tests that `pytest --route-parity` adds."""

import pytest

from route_parity.core.cell import Cell, Verdict
from route_parity.reporting.excerpt import describe
from route_parity.testing.matrix import Matrix


def test_cell(parity_cell: Cell, parity_matrix: Matrix) -> None:
    report = parity_matrix.report
    if report.status_of(parity_cell.verdict):
        pytest.fail(describe(parity_cell, report.causes), pytrace=False)
    if parity_cell.verdict is Verdict.KNOWN:
        pytest.xfail(f"{', '.join(parity_cell.causes)}: {' '.join(parity_cell.accepted)}")
    if parity_cell.verdict is Verdict.UNSUPPORTED:
        pytest.skip(parity_cell.note)


def test_gate(parity_matrix: Matrix) -> None:
    """What fails a run beside its cells."""
    report = parity_matrix.report
    if problems := [*report.errors, *report.failures, *["Nothing was compared."] * report.compared_nothing]:
        pytest.fail("\n".join(problems), pytrace=False)
