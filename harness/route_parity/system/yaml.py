"""YAML read as JSON's data model, with the line of everything that can be wrong.

Plain scalars mean what they mean in JSON: `no`, `12:30` and `2027-01-02` are strings, and numbers keep
their spelling.
"""

import json
import re
from datetime import date
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import msgspec
import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from route_parity.core import limits, wire
from route_parity.core.errors import InputError, unknown
from route_parity.system.text import read_text

T = TypeVar("T")

# Older YAML reads these as booleans. As text, "no" would switch a template's option on.
_YES_NO = ("yes", "no", "on", "off")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
# Text that no YAML reader takes for anything else.
_BARE = re.compile(r"(?!(null|true|false|yes|no|on|off|y|n)$)[a-z][\w/-]*", re.IGNORECASE | re.ASCII)
UNTAGGED = "?"
# Toward the limit on a file's values, text counts as one more value for each this many characters.
CHARACTERS_PER_VALUE = 64
# Hints for what pasting leaves in a file, which the parser's own message does not name.
_HINTS = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "replace the no-break spaces on this line or the one above with plain ones",
    "```": "remove the Markdown fence",
}
# A file wraps a few levels of its own around a request.
_DEPTH = limits.NESTING + 10


class _Loader(yaml.CSafeLoader):
    def resolve(self, kind: object, value: object, implicit: object) -> str:
        return UNTAGGED


class _Dumper(yaml.CSafeDumper):
    resolve = _Loader.resolve


class YamlFile:
    """A parsed file. `documents` are its nodes; the methods turn a node into a value or an error."""

    def __init__(self, source: Path | str, text: str | None = None) -> None:
        self.source = source
        self.text = read_text(Path(source)) if text is None else text
        try:
            self._check_size()
            nodes = list(yaml.compose_all(self.text, _Loader))
        except yaml.MarkedYAMLError as error:
            if conflict := re.search("^<<<<<<< ", self.text, re.MULTILINE):
                line = self.text.count("\n", 0, conflict.start()) + 1
                raise InputError(
                    source, line, "a merge conflict: keep what both sides add, and remove the markers"
                ) from None
            mark = error.problem_mark or error.context_mark
            cause = ", ".join(filter(None, [error.context, error.problem]))
            if mark:
                near = "\n".join(self.text.splitlines()[max(mark.line - 1, 0) : mark.line + 1])
                cause += "".join(f"; {hint}" for sign, hint in _HINTS.items() if sign in near)
            raise InputError(source, mark.line + 1 if mark else None, f"bad YAML: {cause}") from None
        except yaml.reader.ReaderError as error:
            line = self.text.encode()[: error.position].count(b"\n") + 1
            raise InputError(source, line, f"bad YAML: {error.reason}") from None
        self.documents: list[Node] = [node for node in nodes if not is_null(node)]

    def _check_size(self) -> None:
        """Measure the file as it would be with its aliases expanded, without expanding them."""
        anchored: dict[str | None, tuple[int, int]] = {}
        unclosed: list[tuple[str | None, int]] = []
        deepest = [0]
        size = 0
        for event in yaml.parse(self.text, _Loader):
            line = event.start_mark.line + 1 if event.start_mark else None
            if isinstance(event, yaml.CollectionStartEvent):
                unclosed.append((event.anchor, size))
                deepest.append(0)
                size += 1
            elif isinstance(event, yaml.CollectionEndEvent):
                (anchor, start), height = unclosed.pop(), deepest.pop() + 1
                anchored[anchor] = (size - start, height)
                deepest[-1] = max(deepest[-1], height)
            elif isinstance(event, yaml.ScalarEvent):
                anchored[event.anchor] = (1 + len(event.value) // CHARACTERS_PER_VALUE, 0)
                size += anchored[event.anchor][0]
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchored:
                    raise InputError(self.source, line, f"*{event.anchor} names no finished anchor above it")
                size += anchored[event.anchor][0]
                deepest[-1] = max(deepest[-1], anchored[event.anchor][1])
            if size > limits.YAML_NODES:
                raise InputError(self.source, line, f"expands to more than {limits.YAML_NODES:,} values")
            if len(unclosed) + deepest[-1] > _DEPTH:
                raise InputError(self.source, line, f"nested more than {limits.NESTING} levels deep")

    @property
    def root(self) -> Node:
        """The only document. An empty file is an empty mapping."""
        if len(self.documents) > 1:
            raise self.error(self.documents[1], "expected one YAML document, found a second")
        return self.documents[0] if self.documents else MappingNode(UNTAGGED, [])

    def error(self, node: Node, cause: str) -> InputError:
        return InputError(self.source, node.start_mark.line + 1 if node.start_mark else None, cause)

    def items(self, node: Node) -> list[Node]:
        if not isinstance(node, SequenceNode):
            raise self.error(node, "expected a list")
        return list(node.value)

    def fields(self, node: Node, allowed: list[str] | None = None) -> dict[str, Node]:
        """A mapping's values by key, in written order, with `<<` merges applied."""
        if not isinstance(node, MappingNode):
            raise self.error(node, "expected `key: value` pairs")
        fields: dict[str, Node] = {}
        written: set[str] = set()
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise self.error(key, "a key must be text; quote a value that starts with `{` or `[`")
            if key.value == "<<" and not key.style:
                for merged in one_or_many(value):
                    fields |= {k: v for k, v in self.fields(merged, allowed).items() if k not in fields}
                continue
            if node.flow_style and value.value == "" and is_null(value):
                cause = f"{key.value!r} has no value; inside braces, quote text that holds a comma"
                raise self.error(key, cause)
            if key.value in written:
                raise self.error(key, f"the key {key.value!r} appears twice")
            if allowed is not None and key.value not in allowed:
                raise self.error(key, unknown("key", key.value, allowed))
            written.add(key.value)
            fields[key.value] = value
        return fields

    def data(self, node: Node) -> Any:
        """A node as JSON data, for `wire.dumps`."""
        if node.tag == "tag:yaml.org,2002:str" and isinstance(node, ScalarNode):
            return node.value
        if node.tag != UNTAGGED:
            raise self.error(node, f"the tag {node.tag} is not supported; quote text that starts with `!`")
        if isinstance(node, MappingNode):
            return {key: self.data(value) for key, value in self.fields(node).items()}
        if isinstance(node, SequenceNode):
            return [self.data(item) for item in node.value]
        assert isinstance(node, ScalarNode)
        if node.style:
            return node.value
        return wire.number(node.value) if _NUMBER.fullmatch(node.value) else _WORDS.get(node.value, node.value)

    def typed(self, node: Node, kind: type[T]) -> T:
        """A node as a msgspec Struct, or as the type of one of its fields."""
        value: T = self._typed(node, kind, "")
        return value

    def _typed(self, node: Node, kind: Any, name: str) -> Any:
        arguments = get_args(kind)
        if isinstance(kind, type) and issubclass(kind, msgspec.Struct):
            return self._struct(node, kind)
        if get_origin(kind) is tuple:
            return tuple(self._typed(item, arguments[0], name) for item in one_or_many(node))
        if get_origin(kind) is dict:
            return {key: self._typed(item, arguments[1], key) for key, item in self.fields(node).items()}
        if type(None) in arguments and len(arguments) == 2:
            return self._typed(node, arguments[0], name)
        if kind is str and isinstance(node, ScalarNode):
            return node.value
        if isinstance(node, ScalarNode) and not node.style and kind in (Any, bool) and node.value.lower() in _YES_NO:
            raise self.error(node, f"{name}: write true or false, or quote {node.value!r} if it is meant as text")
        try:
            return msgspec.convert(json.loads(wire.dumps(self.data(node))), kind, strict=False)
        except msgspec.ValidationError as error:
            if kind is date:
                raise self.error(node, f"{name}: write the date as YYYY-MM-DD") from None
            choices = f"; choose from {', '.join(arguments)}" if "enum" in str(error) else ""
            raise self.error(node, f"{name}: {error}{choices}") from None

    def _struct(self, node: Node, kind: type[msgspec.Struct]) -> Any:
        declared = {field.encode_name: field for field in msgspec.structs.fields(kind)}
        types = get_type_hints(kind, include_extras=True)
        given = {key: value for key, value in self.fields(node, list(declared)).items() if not is_null(value)}
        for key, field in declared.items():
            if field.required and key not in given:
                raise self.error(node, f"`{key}` is missing")
        values = {declared[k].name: self._typed(v, types[declared[k].name], k) for k, v in given.items()}
        try:
            return kind(**values)
        except ValueError as error:
            raise self.error(node, str(error)) from None


def one_or_many(node: Node) -> list[Node]:
    """A list's items, or any other node by itself."""
    return list(node.value) if isinstance(node, SequenceNode) else [node]


def is_null(node: Node) -> bool:
    plain = isinstance(node, ScalarNode) and not node.style and node.tag == UNTAGGED
    return plain and node.value in _WORDS and _WORDS[node.value] is None


def yaml_text(data: Any) -> str:
    """YAML that `YamlFile.data` reads back as this JSON data. A node in the data is written as it is."""
    return yaml.serialize(_node(data), Dumper=_Dumper, allow_unicode=True, width=-1)


def _node(data: Any) -> Node:
    if isinstance(data, Node):
        return data
    if isinstance(data, dict):
        return MappingNode(UNTAGGED, [(_node(key), _node(value)) for key, value in data.items()])
    if isinstance(data, list):
        return SequenceNode(UNTAGGED, [_node(item) for item in data])
    if isinstance(data, str):
        return ScalarNode(UNTAGGED, data, style=None if _BARE.fullmatch(data) else '"')
    return ScalarNode(UNTAGGED, wire.dumps(data))
