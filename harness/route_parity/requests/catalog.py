"""Case files: a few YAML entries, multiplied by their axes into cases with stable ids."""

import re
from collections.abc import Iterator, Sequence
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from yaml import Node, ScalarNode, SequenceNode

from route_parity.core import limits, wire
from route_parity.core.case import Case, request_text
from route_parity.core.errors import InputError
from route_parity.requests.expand import ExpandingFile, literal
from route_parity.system.text import read_text
from route_parity.system.yaml import is_null, yaml_text

_SEGMENT = re.compile(r"(?!\.+$)[A-Za-z0-9._-]+")
_NAME = re.compile(r"(?!(id|absent)$)[A-Za-z_][A-Za-z0-9_]*")


def load_cases(paths: Sequence[Path]) -> list[Case]:
    """The cases of YAML files and folders of them, in written order."""
    return [case for _, case in cases_with_files(paths)]


def case_files(paths: Sequence[Path]) -> dict[Path, Path]:
    """Each file once: its resolved path, and its path as it was given."""
    return {file.resolve(): file for given in paths for file in _files(given)}


def cases_with_files(paths: Sequence[Path]) -> list[tuple[Path, Case]]:
    """Each case, after the resolved path of its file."""
    cases: list[tuple[Path, Case]] = []
    places: dict[str, str] = {}
    for resolved, path in case_files(paths).items():
        file = ExpandingFile(path)
        for case, node in _cases(file, _slug(path.stem)):
            if case.id in places:
                raise file.error(node, f"the id {case.id} is also made at {places[case.id]}; rename one")
            places[case.id] = f"{path}:{node.start_mark.line + 1}"
            cases.append((resolved, case))
    return cases


def is_case_file(path: Path) -> bool:
    """As opposed to a file of requests, which may be YAML too."""
    return path.suffix.lower() in (".yaml", ".yml") and bool(re.search("^cases *:", read_text(path), re.MULTILINE))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".yaml", ".yml")
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
        and not file.is_dir()
    )
    if not files:
        raise InputError(path, None, "this folder holds no .yaml or .yml file")
    return files


def _slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]+", "-", text).strip("-.") or "case"


def _cases(file: ExpandingFile, stem: str) -> Iterator[tuple[Case, Node]]:
    count = 0
    for document in file.documents:
        file.names = {}
        top = file.fields(document, ["define", "cases"])
        shared = _named(file, top.get("define"))
        if "cases" not in top:
            continue
        for name, node in file.fields(top["cases"]).items():
            _check_segments(file, node, name.split("/"))
            try:
                file.names = shared
                entry = file.fields(node, ["define", "axes", "after", "request"])
                if "request" not in entry:
                    raise file.error(node, f"{name}: `request` is missing")
                file.names = shared | _named(file, entry.get("define"))
                axes = {axis: _values(file, each) for axis, each in _named(file, entry.get("axes")).items()}
                count += prod(map(len, axes.values()))
                if count > limits.CASES_PER_FILE:
                    cause = f"more than {limits.CASES_PER_FILE:,} cases in one file; use fewer axes or split it"
                    raise file.error(node, cause)
                yield from ((case, node) for case in _multiply(file, f"{stem}/{name}", entry, axes))
            except RecursionError:
                cause = f"a $name refers to itself, or nests more than {limits.NESTING} levels deep"
                raise file.error(node, f"{name}: {cause}") from None
    if not count:
        raise InputError(file.source, None, "no cases; put them under a top-level `cases:` key")


def _multiply(
    file: ExpandingFile, prefix: str, entry: dict[str, Node], axes: dict[str, dict[str, Node]]
) -> Iterator[Case]:
    file.used.clear()
    for labels in product(*axes.values()):
        case_id = "/".join([prefix, *labels])
        file.names |= {axis: values[label] for (axis, values), label in zip(axes.items(), labels, strict=True)}
        file.names["id"] = literal(case_id)
        earlier = file.data(entry["after"]) if "after" in entry else []
        if not isinstance(earlier, list):
            raise file.error(entry["after"], "after: expected a list of requests")
        after = tuple(_spell(file, entry["after"], case_id, body) for body in earlier)
        yield Case(case_id, _spell(file, entry["request"], case_id, file.data(entry["request"])), after)
    for axis in axes:
        if axis not in file.used:
            raise file.error(entry["axes"], f"the axis {axis!r} changes nothing; write ${axis} in the request")


def _spell(file: ExpandingFile, node: Node, case_id: str, body: Any) -> str:
    try:
        return request_text(body)
    except ValueError as error:
        raise file.error(node, f"{case_id}: {error}") from None


def _named(file: ExpandingFile, node: Node | None) -> dict[str, Node]:
    named = file.fields(node) if node and not is_null(node) else {}
    for name, value in named.items():
        if not _NAME.fullmatch(name):
            cause = f"{name!r} cannot be a name: use letters, digits and _, and neither `id` nor `absent`"
            raise file.error(value, cause)
    return named


def _values(file: ExpandingFile, node: Node) -> dict[str, Node]:
    """An axis's values by label. In a list, each value is its own label."""
    node = file.follow(node)
    if isinstance(node, SequenceNode):
        if not all(isinstance(item, ScalarNode) for item in node.value):
            raise file.error(node, "these values need labels for their ids; write `label: value` pairs")
        values = {item.value.removeprefix("$"): item for item in node.value}
        if len(values) < len(node.value):
            raise file.error(node, "two values of this axis have the same label")
    else:
        values = file.fields(node)
    if not values:
        raise file.error(node, "an axis needs at least one value")
    for label, value in values.items():
        _check_segments(file, value, [label])
    return values


def _check_segments(file: ExpandingFile, node: Node, segments: list[str]) -> None:
    for segment in segments:
        if not _SEGMENT.fullmatch(segment):
            raise file.error(node, f"{segment!r} cannot be part of an id: use letters, digits, `.`, `_` and `-`")


def case_file_text(name: str, body: wire.Body, comment: str) -> str:
    """A file of one case that loads back to the same request."""
    name = "/".join(map(_slug, name.split("/")))
    try:
        text = yaml_text({"cases": {name: {"request": body}}})
    except UnicodeEncodeError:
        # YAML has no spelling for half a surrogate pair.
        text = yaml_text({"cases": {name: {"request": ScalarNode("!from-json", wire.dumps(body), style='"')}}})
    lines = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in comment.splitlines())
    return "".join(f"# {line}\n" for line in lines) + text
