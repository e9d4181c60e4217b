"""A known-drift file, with its baseline."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from route_parity.checks.prompt.causes import CATALOG
from route_parity.core.errors import InputError, unknown
from route_parity.core.known import Entry
from route_parity.gate import baseline_file
from route_parity.gate.baseline import Baseline
from route_parity.system.yaml import YamlFile


class KnownFile(Struct, frozen=True):
    baseline: str | None = None
    known: tuple[Entry, ...] = ()


@dataclass(frozen=True)
class Known:
    """All that has been accepted."""

    path: str = ""
    entries: tuple[Entry, ...] = ()
    baseline: Baseline = field(default_factory=Baseline)


def parsed(file: YamlFile) -> KnownFile:
    content = file.typed(file.root, KnownFile)
    nodes = file.items(file.fields(file.root)["known"]) if content.known else ()
    for entry, node in zip(content.known, nodes, strict=True):
        if entry.cause not in CATALOG:
            raise file.error(file.fields(node)["cause"], unknown("cause", entry.cause, list(CATALOG)))
    return content


def known_in(file: YamlFile) -> Known:
    path, content = Path(file.source), parsed(file)
    if content.baseline is None:
        return Known(str(path), content.known)
    baseline = path.parent / content.baseline
    if not baseline.is_file():
        # Without it the gate would be weaker, and nothing would say so.
        cause = f"its baseline {baseline} is missing: commit both files, or remove this line and accept anew"
        raise file.error(file.fields(file.root)["baseline"], cause)
    return Known(str(path), content.known, baseline_file.read(baseline))


def load(path: Path | str | None) -> Known:
    if not path:
        return Known()
    if not Path(path).exists():
        raise InputError(path, None, "no such known-drift file; run without it, then `accept` writes it")
    return known_in(YamlFile(path))
