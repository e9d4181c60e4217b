"""A known-drift file cut into its keys and entries, each with the comments that belong to it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import yaml

from route_parity.core.known import Entry
from route_parity.system.yaml import YamlFile

WHOLE = "{}"
"""The name of the only section of a file that is written in braces."""
_LINE = re.compile(".*?[\n\x85\u2028\u2029]")
_DASH = re.compile(r" *-\s")


@dataclass
class Section:
    name: str | Entry
    """A top-level key, or an entry of a list that is written with dashes."""
    body: str
    above: str = ""
    """Its own comment, with the blank lines before that."""
    below: str = ""
    """Comments that blank lines set apart, which are about the file."""

    def comments(self) -> list[str]:
        """The comments inside the body. They lie between its tokens: a `#` in quoted text starts none."""
        tokens: list[Any] = list(yaml.scan(self.body, yaml.CSafeLoader))
        gaps = (self.body[before.end_mark.index : after.start_mark.index] for before, after in pairwise(tokens))
        return [comment for gap in gaps for comment in re.findall(r"#.*\S", gap)]


@dataclass
class Sections:
    head: str
    items: list[Section]
    tail: str


def margin(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _starts(file: YamlFile, entries: Sequence[Entry], lines: list[str]) -> dict[int, str | Entry]:
    """The name of each section, by its first line."""
    if not file.documents:
        return {}
    if getattr(file.root, "flow_style", False):
        return {file.root.start_mark.line: WHOLE}
    starts: dict[int, str | Entry] = {key.start_mark.line: key.value for key, _ in file.root.value}
    if entries and not getattr(file.fields(file.root)["known"], "flow_style", False):
        dashes = [number for number, line in enumerate(lines) if _DASH.match(line)]
        outermost = [number for number in dashes if margin(lines[number]) == margin(lines[dashes[0]])]
        starts.update(zip(outermost, entries, strict=False))
    return dict(sorted(starts.items()))


def _body_length(lines: list[str]) -> int:
    """A comment that follows directly and is indented further is part of the body."""
    end = len(lines)
    while lines[end - 1].rstrip() in ("", "...", "---") or lines[end - 1].lstrip().startswith("#"):
        end -= 1
    if _DASH.match(lines[0]):
        while end < len(lines) and lines[end].strip() and margin(lines[end]) > margin(lines[0]):
            end += 1
    return end


def _split_gap(lines: list[str]) -> tuple[str, str]:
    """Of the lines between two bodies, the free-standing comments, and what belongs to the second body."""
    start = len(lines)
    while start and lines[start - 1].strip():
        start -= 1
    while start and not lines[start - 1].strip():
        start -= 1
    return "".join(lines[:start]), "".join(lines[start:])


def sections_of(file: YamlFile, entries: Sequence[Entry]) -> Sections:
    """`entries` are the file's, in its order. Every line of the file must end in a line feed."""
    lines = _LINE.findall(file.text)
    starts = _starts(file, entries, lines)
    bounds = [*starts, len(lines)]
    items: list[Section] = []
    gap: list[str] = []
    for (start, name), stop in zip(starts.items(), bounds[1:], strict=True):
        end = start + _body_length(lines[start:stop])
        section = Section(name, "".join(lines[start:end]))
        if items:
            items[-1].below, section.above = _split_gap(gap)
        items.append(section)
        gap = lines[end:stop]
    return Sections("".join(lines[: bounds[0]]), items, "".join(gap))
