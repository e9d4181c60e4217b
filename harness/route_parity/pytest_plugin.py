"""The pytest plugin. It loads nothing and adds no test until it is asked to."""

from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from route_parity.core.cell import Cell
    from route_parity.testing.matrix import Matrix

_MODULE = "route-parity"
_GATE = f"{_MODULE}::test_gate"
_MATRIX = pytest.StashKey["Matrix"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("route-parity")
    group.addoption("--route-parity", action="store_true", help="Add the parity matrix, one test per cell.")
    group.addoption("--route-parity-config", metavar="FILE", help="Default: route-parity.yaml in the rootdir.")


def _matrix(config: pytest.Config) -> "Matrix":
    if _MATRIX not in config.stash:
        from route_parity.testing.matrix import Matrix

        config.stash[_MATRIX] = Matrix(config)
    return config.stash[_MATRIX]


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, pytest.Session) and collector.config.getoption("route_parity"):
        tests = Path(__file__).with_name("testing") / "cells.py"
        report.result.append(pytest.Module.from_parent(collector, path=tests, name=_MODULE, nodeid=_MODULE))
    if collector.nodeid == _MODULE and report.passed and not report.result:
        # `--last-failed` skips a module that it cannot find by its id, and with it the cells that failed.
        report.result += collector.collect()
    return report


def _is_gate(item: pytest.Item) -> bool:
    return item.nodeid == _GATE


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> Generator[None, None, None]:
    """Whatever selects a cell selects the gate too: cells alone can all pass in a run that fails."""
    gate = next(filter(_is_gate, items), None)
    yield
    if gate and gate not in items and any(item.nodeid.startswith(f"{_MODULE}::") for item in items):
        items.append(gate)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "parity_cell" in metafunc.fixturenames:
        ids = _matrix(metafunc.config).cell_ids
        metafunc.parametrize("parity_cell", ids, ids=ids, indirect=True)


@pytest.fixture(scope="session")
def parity_matrix(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> "Matrix":
    """The selected cells, measured once for all tests and all xdist workers."""
    matrix = _matrix(request.config)
    matrix.measure(request.session.items, tmp_path_factory.getbasetemp())
    return matrix


@pytest.fixture
def parity_cell(request: pytest.FixtureRequest, parity_matrix: "Matrix") -> "Cell":
    """Runs a test once for each cell of the matrix."""
    return parity_matrix.cell(request.param)


@pytest.fixture(scope="session")
def assert_parity(request: pytest.FixtureRequest) -> Iterator[Callable[..., "list[Cell]"]]:
    """`assert_parity(body, **settings)` fails unless the routes agree on the request, known drift aside."""
    from route_parity.testing.single import ParityAssertion

    with ParityAssertion(request.config) as assertion:
        yield assertion
