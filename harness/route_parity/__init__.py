"""Check that one chat request reaches the model as one prompt, whichever route serves it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from route_parity.api import Checker as Checker
    from route_parity.api import load_report as load_report
    from route_parity.api import run as run
    from route_parity.core.cell import Cell as Cell
    from route_parity.core.cell import Verdict as Verdict
    from route_parity.core.errors import ParityError as ParityError
    from route_parity.core.report import Report as Report
    from route_parity.reporting.folder import write_reports as write_reports
    from route_parity.runner.settings import Settings as Settings

_HOMES = {
    **dict.fromkeys(("Checker", "load_report", "run"), "api"),
    **dict.fromkeys(("Cell", "Verdict"), "core.cell"),
    "ParityError": "core.errors",
    "Report": "core.report",
    "Settings": "runner.settings",
    "write_reports": "reporting.folder",
}


def __getattr__(name: str) -> Any:
    """The API loads on first use, because pytest imports this package in every project that has it."""
    if name not in _HOMES:
        raise AttributeError(f"module 'route_parity' has no attribute {name!r}")
    return getattr(import_module(f"route_parity.{_HOMES[name]}"), name)
