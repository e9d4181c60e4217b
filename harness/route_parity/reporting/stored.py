"""`report.json`."""

import mmap
from pathlib import Path
from typing import TextIO

import msgspec

from route_parity.core.cell import Cell
from route_parity.core.errors import InputError
from route_parity.core.report import FORMAT, CauseInfo, Changes, GateInfo, Report, RunInfo
from route_parity.system.disk_list import DiskList


class _Format(msgspec.Struct):
    format: int


class _Stored(_Format):
    run: RunInfo
    cells: list[msgspec.Raw]
    causes: dict[str, CauseInfo] = {}
    errors: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    stale: tuple[str, ...] = ()
    changes: Changes | None = None
    gate: GateInfo | None = None


def write(report: Report, out: TextIO) -> None:
    """One cell a line, so that it streams and diffs."""
    head = {
        "format": FORMAT,
        "exit_status": report.exit_status,
        "counts": dict(sorted(report.counts.items())),
    }
    head |= {name: getattr(report, name) for name in _Stored.__struct_fields__ if name not in ("format", "cells")}
    if report.gate is None:
        del head["gate"]
    if not report.run.builds:
        head["run"] = {name: value for name, value in msgspec.structs.asdict(report.run).items() if name != "builds"}
    out.write(msgspec.json.format(msgspec.json.encode(head), indent=1).decode().removesuffix("\n}") + ',\n "cells": [')
    for position, cell in enumerate(report.cells):
        out.write(("," if position else "") + "\n  " + msgspec.json.encode(cell).decode())
    out.write("\n ]\n}\n")


def load(path: Path) -> Report:
    """`path` is the file, or the folder that holds it."""
    path = path / "report.json" if path.is_dir() else path
    try:
        with path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if (found := msgspec.json.decode(content, type=_Format).format) != FORMAT:
            raise InputError(path, None, f"this report has format {found}; upgrade route-parity to read it")
        stored = msgspec.json.decode(content, type=_Stored)
        cells = DiskList.of(Cell, map(msgspec.json.Decoder(Cell).decode, stored.cells))
    except OSError as error:
        raise InputError(path, None, error.strerror or str(error)) from None
    except (msgspec.DecodeError, ValueError) as error:
        raise InputError(path, None, f"not a whole report.json: {error}") from None
    return Report(
        stored.run, cells, stored.causes, stored.errors, stored.failures, stored.changes, stored.stale, stored.gate
    )
