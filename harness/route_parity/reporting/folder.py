"""The folder of reports that a run leaves."""

import pkgutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from route_parity.core.errors import ParityError
from route_parity.core.report import Report
from route_parity.system.text import replacing

REPORT = "report.json"
FORMATS = {REPORT: "stored", "junit.xml": "junit", "summary.md": "markdown", "report.html": "html"}


@contextmanager
def _writing_to(folder: Path | str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ParityError(f"cannot write to {folder}: {error.strerror}; choose another with --out") from None


def set_aside_as(file: Path) -> Path:
    return file.with_name(f"{file.name}.previous")


def set_aside(folder: Path) -> None:
    """Before a run: if it fails, the last run's reports must not pass for its own."""
    with _writing_to(folder):
        for name in FORMATS:
            if (folder / name).exists():
                (folder / name).replace(set_aside_as(folder / name))


def check_writable(folder: Path) -> None:
    """Before a run, rather than after it."""
    with _writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(b"A full disk still takes an empty file.")


def write_reports(report: Report, folder: Path | str) -> None:
    for name, module in FORMATS.items():
        with _writing_to(folder), replacing(Path(folder) / name) as out:
            pkgutil.resolve_name(f"route_parity.reporting.{module}:write")(report, out)
