"""Writing known drift: the fewest entries that cover a report, edited into the user's file as text."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from itertools import combinations
from pathlib import Path

import msgspec
from yaml import Node, ScalarNode, SequenceNode

from route_parity.analysis.causes import CATALOG
from route_parity.analysis.known import Gate, drift_keys, entries_in, place_of
from route_parity.core.cell import Verdict
from route_parity.core.errors import ParityError
from route_parity.core.known import DEFAULT_ROUTES, Entry
from route_parity.core.report import Report
from route_parity.files.text import replacing
from route_parity.files.yaml import YamlFile, is_null

Pairs = set[tuple[str, str]]
"""Of family and release."""

# Past this many candidate release sets, trying every combination is slow: families that agree share an entry.
_MOST_CANDIDATES = 16


@dataclass(frozen=True)
class Accepted:
    added: list[Entry]
    pruned: list[Entry]
    stale: list[str]


def _fewest_blocks(needed: Pairs, allowed: Pairs) -> list[Pairs]:
    """Split `needed` into the fewest blocks whose families x releases stay within `allowed`."""
    releases = {family: frozenset(r for f, r in allowed if f == family) for family, _ in sorted(needed)}
    candidates = set(releases.values())
    while len(candidates) <= _MOST_CANDIDATES and (
        more := {a & b for a in candidates for b in candidates} - candidates
    ):
        candidates |= more
    exact = len(candidates) <= _MOST_CANDIDATES
    ordered = sorted(candidates if exact else set(releases.values()), key=lambda each: (-len(each), sorted(each)))
    blocks = [{(f, r) for f, r in needed if r in each <= releases[f]} for each in ordered]
    choices = (choice for size in range(1, len(blocks) + 1) for choice in combinations(blocks, size))
    chosen = next(choice for choice in choices if set().union(*choice) == needed) if exact else blocks
    return [block for block in chosen if block]


def new_entries(report: Report, gate: Gate, reason: str, link: str | None, expires: date | None) -> Iterator[Entry]:
    seen: dict[tuple[str, str | None, str], Pairs] = defaultdict(set)
    served: Pairs = set()
    everywhere: dict[tuple[str, str], None] = {}
    for cell in report.cells:
        gate.judge(cell)
        everywhere[cell.family, cell.release] = None
        if cell.verdict is not Verdict.UNSUPPORTED:
            served.add((cell.family, cell.release))
        for key in drift_keys(cell) if cell.drifts else ():
            seen[*key, place_of(cell)[0]].add((cell.family, cell.release))
    scope = report.run.scope
    for (cause, signature, routes), pairs in sorted(seen.items(), key=lambda each: tuple(map(str, each[0]))):
        needed = {pair for pair in pairs if not gate.accepting((cause, signature), (routes, *pair))}
        # Nothing can drift where a release cannot serve a family, so an entry may span that.
        for block in _fewest_blocks(needed, pairs | (everywhere.keys() - served)) if needed else ():
            families, releases = zip(*(pair for pair in everywhere if pair in block), strict=True)
            yield Entry(
                cause=cause,
                signature=signature,
                families=tuple(dict.fromkeys(families)),
                releases=tuple(each for each in dict.fromkeys([*report.run.releases, *releases]) if each in releases),
                routes=routes,
                seen_in=() if scope.cases == scope.usual_cases else scope.cases,
                reason=reason,
                link=link,
                expires=expires,
            )


def _scalar(text: str) -> str:
    if re.fullmatch(r"\w[\w.@/-]*", text, re.ASCII) and text.lower() not in ("null", "true", "false"):
        return text
    # JSON's escapes are YAML's too, but for surrogate pairs.
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)


def _written(entry: Entry, indent: str) -> str:
    fields = [
        f"{key}: {_scalar(value) if isinstance(value, str) else '[' + ', '.join(map(_scalar, value)) + ']'}"
        for key, value in msgspec.to_builtins(entry).items()
        if (key, value) != ("routes", DEFAULT_ROUTES)
    ]
    lines = [f"# {CATALOG[entry.cause].explanation}"] if entry.cause in CATALOG else []
    return "\n" + "".join(
        f"{indent}{line}\n" for line in [*lines, f"- {fields[0]}", *(f"  {each}" for each in fields[1:])]
    )


def _last_line(node: Node) -> int:
    """A block's own end mark lies past the comments that follow it, which belong to the next entry."""
    while not isinstance(node, ScalarNode) and not getattr(node, "flow_style", False):
        last = node.value[-1] if isinstance(node, SequenceNode) else node.value[-1][1]
        if last.end_mark.index < node.start_mark.index:  # An alias: its marks are its anchor's.
            return int(node.value[-1][0].end_mark.line)
        node = last
    return int(node.end_mark.line - (node.end_mark.column == 0))


def _edited(file: YamlFile, pruned: list[Entry], added: list[Entry]) -> str:
    lines = (
        [f"{line}\n" for line in file.text.replace("\r\n", "\n").removesuffix("\n").split("\n")] if file.text else []
    )
    listed = file.fields(file.root).get("known")
    nodes = [] if listed is None or is_null(listed) else file.items(listed)
    if listed is None:
        lines.append("known:\n")
    elif not nodes:
        lines[listed.start_mark.line] = re.sub(r"\s*(\[\s*\]|null|~)", "", lines[listed.start_mark.line], count=1)
    elif getattr(listed, "flow_style", False):
        raise file.error(listed, "`accept` edits a list with one `- cause:` entry under another, not one in [ ]")
    for entry, node in reversed(list(zip(entries_in(file), nodes, strict=True))):
        if entry in pruned:
            first = next(n for n in range(node.start_mark.line, -1, -1) if lines[n].lstrip().startswith("-"))
            # The user's comments stay. The one that was written with the entry goes with it.
            first -= lines[first - 1].strip() == f"# {CATALOG[entry.cause].explanation}"
            first -= not lines[first - 1].strip()
            del lines[first : _last_line(node) + 1]
    indent = " " * listed.start_mark.column if listed and nodes else "  "
    text = "".join([*lines, *(_written(entry, indent) for entry in added)])
    return text.replace("\n", "\r\n") if "\r\n" in file.text else text


def accept(
    report: Report,
    path: Path,
    reason: str | None,
    *,
    link: str | None = None,
    expires: date | None = None,
    prune: bool = False,
) -> Accepted:
    file = YamlFile(path, None if path.exists() else "")
    old = entries_in(file)
    gate = Gate(old, date.today())
    if expires and expires < date.today():
        raise ParityError(f"--expires {expires} has already passed")
    added = list(new_entries(report, gate, (reason or "").strip() or "?", link, expires))
    if added and not (reason or "").strip():
        if not prune:
            raise ParityError("say why this drift is acceptable with --reason")
        added = []
    stale = gate.stale(report.run, report.errors)
    pruned = list(stale) if prune else []
    if added or pruned or not path.exists():
        text = _edited(file, pruned, added)
        try:
            intact = entries_in(YamlFile(path, text)) == (
                *(each for each in old if each not in pruned),
                *added,
            )
        except ParityError:
            intact = False
        if not intact:
            raise ParityError(f"{path} is left as it was: an edit would change its other entries, as anchors can")
        with replacing(path) as out:
            out.write(text)
    return Accepted(added, pruned, [] if prune else list(stale.values()))
