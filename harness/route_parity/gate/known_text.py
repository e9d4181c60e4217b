"""Editing a known-drift file as text, so that the user's comments and layout stay."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import msgspec
from yaml import Node, ScalarNode, SequenceNode

from route_parity.checks.prompt.causes import CATALOG
from route_parity.core.errors import ParityError
from route_parity.core.known import DEFAULT_ROUTES, Entry
from route_parity.gate.known import KnownFile, parsed
from route_parity.system.yaml import YamlFile, is_null


@dataclass(frozen=True)
class Revision:
    added: Sequence[Entry]
    tightened: Mapping[Entry, tuple[str, ...]]
    """Entries that had no forms, with those that they get."""
    pruned: Sequence[Entry]
    baseline: str | None

    def applied_to(self, old: Sequence[Entry]) -> list[Entry]:
        kept = (each for each in old if each not in self.pruned)
        with_forms = (msgspec.structs.replace(each, forms=self.tightened.get(each, each.forms)) for each in kept)
        return [*with_forms, *self.added]


def _scalar(text: str) -> str:
    if re.fullmatch(r"\w[\w.@/-]*", text, re.ASCII) and text.lower() not in ("null", "true", "false"):
        return text
    # JSON's escapes are YAML's too, but for surrogate pairs.
    quoted = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in quoted)


def _field(key: str, value: str | Sequence[str], *, in_braces: bool = False) -> list[str]:
    if isinstance(value, str):
        return [f"{key}: {_scalar(value)}"]
    if key == "forms" and len(value) > 1 and not in_braces:
        return [f"{key}:", *(f"  - {_scalar(each)}" for each in value)]
    return [f"{key}: [{', '.join(map(_scalar, value))}]"]


def _written(entry: Entry, indent: str) -> str:
    fields = msgspec.to_builtins(entry)
    if entry.routes == DEFAULT_ROUTES:
        fields.pop("routes", None)
    first, *rest = (line for key, value in fields.items() if value for line in _field(key, value))
    lines = [f"# {CATALOG[entry.cause].explanation}", f"- {first}", *(f"  {each}" for each in rest)]
    return "\n" + "".join(f"{indent}{line}\n" for line in lines)


def _insert_field(lines: list[str], mapping: Node, before: str, key: str, value: str | Sequence[str]) -> None:
    """The number of items in `lines` stays the same, so that the parser's line numbers hold."""
    keys = [each for each, _ in mapping.value]
    at = next((each for each in keys if each.value == before), keys[0]).start_mark
    if getattr(mapping, "flow_style", False):
        text = f"{_field(key, value, in_braces=True)[0]}, "
    else:
        text = "".join(f"{line}\n{' ' * at.column}" for line in _field(key, value))
    lines[at.line] = lines[at.line][: at.column] + text + lines[at.line][at.column :]


def _last_line(node: Node) -> int:
    """A block's own end mark lies past the comments that follow it, which belong to the next entry."""
    while not isinstance(node, ScalarNode) and not getattr(node, "flow_style", False):
        last = node.value[-1] if isinstance(node, SequenceNode) else node.value[-1][1]
        if last.end_mark.index < node.start_mark.index:  # An alias: its marks are its anchor's.
            return int(node.value[-1][0].end_mark.line)
        node = last
    return int(node.end_mark.line - (node.end_mark.column == 0))


def _line_of_key(mapping: Node, name: str) -> int:
    return int(next(key.start_mark.line for key, _ in mapping.value if key.value == name))


def _remove_entry(lines: list[str], node: Node, entry: Entry) -> None:
    first = next(n for n in range(node.start_mark.line, -1, -1) if lines[n].lstrip().startswith("-"))
    # The user's comments stay. The one that was written with the entry goes with it.
    if lines[first - 1].strip() == f"# {CATALOG[entry.cause].explanation}":
        first -= 1
    if not lines[first - 1].strip():
        first -= 1
    del lines[first : _last_line(node) + 1]


def _name_baseline(lines: list[str], file: YamlFile, name: str) -> None:
    fields = file.fields(file.root)
    if "baseline" in fields:
        start, end = fields["baseline"].start_mark, fields["baseline"].end_mark
        line = lines[start.line]
        lines[start.line] = f"{line[: start.column].rstrip()} {_scalar(name)}{line[end.column :]}"
    elif fields:
        _insert_field(lines, file.root, "known", "baseline", name)
    else:
        lines.append(f"baseline: {_scalar(name)}\n")


def _edited(file: YamlFile, old: KnownFile, revision: Revision) -> str:
    text = file.text.replace("\r\n", "\n")
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []
    listed = file.fields(file.root).get("known")
    nodes = [] if listed is None or is_null(listed) else file.items(listed)
    if listed and not nodes and revision.added:
        lines[listed.start_mark.line] = re.sub(r"\s*(\[\s*\]|null|~)", "", lines[listed.start_mark.line], count=1)
    if listed and nodes and getattr(listed, "flow_style", False) and (revision.added or revision.pruned):
        raise file.error(listed, "`accept` edits a list with one `- cause:` entry under another, not one in [ ]")
    from_the_end = list(zip(old.known, nodes, strict=True))[::-1]
    for entry, node in from_the_end:
        if entry in revision.tightened:
            _insert_field(lines, node, "reason", "forms", revision.tightened[entry])
    if revision.baseline and revision.baseline != old.baseline:
        _name_baseline(lines, file, revision.baseline)
    indent = " " * listed.start_mark.column if listed and nodes else "  "
    kept = [(entry, node) for entry, node in from_the_end if entry not in revision.pruned]
    at_the_end = []
    for added in revision.added:
        # Among the entries by the name of its cause, so that what two branches add seldom meets in a merge.
        after = next((node for entry, node in kept if entry.cause <= added.cause), None)
        if not kept or after is kept[0][1]:
            at_the_end.append(added)
        else:
            lines[_last_line(after) if after else _line_of_key(file.root, "known")] += _written(added, indent)
    for entry, node in from_the_end:
        if entry in revision.pruned:
            _remove_entry(lines, node, entry)
    if listed is None:
        lines.append("known:\n")
    text = "".join([*lines, *(_written(entry, indent) for entry in at_the_end)])
    return text.replace("\n", "\r\n") if "\r\n" in file.text else text


def revised_text(file: YamlFile, revision: Revision) -> str:
    old = parsed(file)
    text = _edited(file, old, revision)
    try:
        new = parsed(YamlFile(file.source, text))
        intact = new.baseline == revision.baseline and Counter(new.known) == Counter(revision.applied_to(old.known))
    except ParityError:
        intact = False
    if not intact:
        raise ParityError(f"{file.source} is left as it was: an edit would change its other entries, as anchors can")
    return text
