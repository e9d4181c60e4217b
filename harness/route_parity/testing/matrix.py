"""The matrix of a pytest session."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import pytest
from filelock import FileLock

from route_parity.core.cell import Cell
from route_parity.core.errors import ParityError
from route_parity.core.report import Report
from route_parity.reporting import stored
from route_parity.runner import plan
from route_parity.runner.caseload import Caseload
from route_parity.runner.options import options_of
from route_parity.runner.run import run
from route_parity.runner.settings import CONFIG_FILE, load_config
from route_parity.system.disk_list import DiskList
from route_parity.system.text import replacing


def config_file(config: pytest.Config) -> Path | None:
    if given := config.getoption("route_parity_config"):
        return Path(config.invocation_params.dir, given)
    return config.rootpath / CONFIG_FILE if (config.rootpath / CONFIG_FILE).exists() else None


class Matrix:
    report: Report

    def __init__(self, config: pytest.Config) -> None:
        self._file = config_file(config)
        self._in_worker = hasattr(config, "workerinput")
        try:
            self._settings = load_config(self._file)
            self._load = Caseload.of(self._settings)
            with plan.planned(options_of(self._settings), self._settings.cases, self._load) as (_, jobs):
                self.cell_ids = [
                    job.slot.cell_id(self._load.ids[position], route)
                    for job in jobs
                    for position in job.positions
                    for route in job.routes
                ]
        except ParityError as error:
            raise pytest.Collector.CollectError(str(error)) from None

    def measure(self, items: Sequence[pytest.Item], temporary: Path) -> None:
        """Every xdist worker collects every test. The first to get here runs the cells for all."""
        selected = {getattr(item, "callspec").params["parity_cell"] for item in items if _has_cell(item)}  # noqa: B009
        only = selected if 0 < len(selected) < len(self.cell_ids) else None
        shared = (temporary.parent if self._in_worker else temporary) / "route-parity.json"
        with FileLock(shared.with_suffix(".lock")):
            if not shared.exists():
                config = str(self._file) if self._file else None
                try:
                    report = run(self._settings, self._settings, config=config, load=self._load, only=only)
                except ParityError as error:
                    raise pytest.fail.Exception(str(error), pytrace=False) from None
                with replacing(shared) as out:
                    stored.write(report, out)
        self.report = stored.load(shared)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {cell.id: position for position, cell in enumerate(self.report.cells)}

    def cell(self, cell_id: str) -> Cell:
        assert isinstance(self.report.cells, DiskList)
        cell: Cell = self.report.cells[self._positions[cell_id]]
        return cell


def _has_cell(item: pytest.Item) -> bool:
    return hasattr(item, "callspec") and "parity_cell" in item.callspec.params
