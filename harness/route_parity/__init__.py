"""Check that one chat request reaches the model as one prompt, whichever route serves it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from route_parity.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """The API loads on first use, because pytest imports this package in every project that has it."""
    if name in (
        "Cell",
        "Checker",
        "ParityError",
        "Report",
        "Settings",
        "Verdict",
        "load_report",
        "run",
        "write_reports",
    ):
        return getattr(import_module("route_parity.api"), name)
    raise AttributeError(f"module 'route_parity' has no attribute {name!r}")
