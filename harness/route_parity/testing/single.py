"""The `assert_parity` fixture."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

import pytest

from route_parity.api import Checker
from route_parity.checks.prompt.causes import CATALOG
from route_parity.core.cell import Cell, Verdict
from route_parity.core.report import status_of
from route_parity.reporting.excerpt import describe
from route_parity.testing.matrix import config_file

_MOST_SHOWN = 3


class ParityAssertion(ExitStack):
    """Engines stay up for the session, one set for each distinct choice of settings."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__()
        self._file = config_file(config)
        self._checkers: dict[str, Checker] = {}

    def __call__(self, request: Mapping[str, Any] | str, **settings: Any) -> list[Cell]:
        __tracebackhide__ = True
        key = repr(sorted(settings.items()))
        if key not in self._checkers:
            self._checkers[key] = self.enter_context(Checker(self._file, **settings))
        checker = self._checkers[key]
        cells = checker.check(request)
        failing = [cell for cell in cells if status_of(cell.standing, checker.settings.evidence)]
        if not failing and all(cell.verdict in (Verdict.REFUSED, Verdict.UNSUPPORTED) for cell in cells):
            # No prompt was compared, so nothing has been shown.
            failing = cells
        if failing:
            distinct = list({(cell.standing, cell.causes): cell for cell in failing}.values())[:_MOST_SHOWN]
            head = f"No parity on {', '.join(f'{cell.family}/{cell.release}' for cell in failing)}"
            raise AssertionError("\n\n".join([head, *(describe(cell, CATALOG) for cell in distinct)]))
        return cells
