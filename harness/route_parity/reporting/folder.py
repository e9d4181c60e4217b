"""The folder of reports that a run leaves."""

import pkgutil
from pathlib import Path

from route_parity.core.errors import ParityError
from route_parity.core.report import Report
from route_parity.files.text import replacing

FORMATS = {"report.json": "stored", "junit.xml": "junit", "summary.md": "markdown", "report.html": "html"}


def set_aside(folder: Path) -> None:
    """Before a run: if it fails, the last run's reports must not pass for its own."""
    try:
        for name in FORMATS:
            if (folder / name).exists():
                (folder / name).replace(folder / f"{name}.previous")
    except OSError as error:
        raise ParityError(f"cannot write to {folder}: {error.strerror}; choose another with --out") from None


def check_writable(folder: Path) -> None:
    """Before a run, rather than after it."""
    try:
        with replacing(folder / ".writable"):
            pass
        (folder / ".writable").unlink()
    except OSError as error:
        raise ParityError(f"cannot write to {folder}: {error.strerror}; choose another with --out") from None


def write_reports(report: Report, folder: Path | str) -> None:
    for name, module in FORMATS.items():
        with replacing(Path(folder) / name) as out:
            pkgutil.resolve_name(f"route_parity.reporting.{module}:write")(report, out)
