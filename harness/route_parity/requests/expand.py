"""What a case file adds to YAML: `$names`, spreading, and four tags. docs/cases.md describes them."""

import re
from pathlib import Path
from string import Template
from typing import Any

from msgspec import Struct
from yaml import MappingNode, Node, ScalarNode

from route_parity.core import limits, wire
from route_parity.core.errors import InputError, unknown
from route_parity.system.yaml import CHARACTERS_PER_VALUE, UNTAGGED, YamlFile

# Wider than a legal name, so that `$my-axis` is an error and not text.
_REFERENCE = re.compile(r"(?P<spread>\.\.\.)?\$(?P<name>[A-Za-z_][\w-]*)")
_TAGS = ["!text", "!repeat", "!to-json", "!from-json"]
_ABSENT = ScalarNode("absent", "")


class _Expansion(Struct):
    value: Any
    size: int
    used: dict[str, Node]


def literal(text: str) -> Node:
    return ScalarNode(UNTAGGED, text, style='"')


class ExpandingFile(YamlFile):
    """A YAML file whose nodes are read with `names` filled in.

    A name is looked up where it is used, so an axis reaches into the definitions that mention it.
    """

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.names: dict[str, Node] = {}
        self.used: dict[str, Node] = {}
        """The names that have been looked up, and what each stood for."""
        self._latest: dict[Node, _Expansion] = {}
        self._room = limits.YAML_NODES
        # YAML takes these for line ends, and silently drops them or the spaces around them.
        if found := re.search("[\x85\u2028\u2029]", self.text):
            line = self.text.count("\n", 0, found.start()) + 1
            escape = f"\\u{ord(found[0]):04x}"
            raise InputError(path, line, f"invisible line separator; write it as {escape} in double quotes")

    def follow(self, node: Node) -> Node:
        """The node that a `$name` stands for. Any other node is itself."""
        if found := _reference(node):
            if found["spread"]:
                raise self.error(node, f"{found[0]} spreads a list, so it must be an item of a list")
            return self._look_up(found["name"], node)
        return node

    def fields(self, node: Node, allowed: list[str] | None = None) -> dict[str, Node]:
        node = self.follow(node)
        if node is _ABSENT:
            return {}
        fields = super().fields(node, allowed)
        self._spend(node, 1 + len(fields) + len("".join(fields)) // CHARACTERS_PER_VALUE)
        return fields

    def data(self, node: Node) -> Any:
        value = self._expand(node)
        if value is _ABSENT:
            raise self.error(node, "$absent can only leave out a key or a list item")
        return value

    def _expand(self, node: Node) -> Any:
        """A node's value, which is reused while the names in it stand for the same nodes."""
        latest = self._latest.get(node)
        if latest and (not latest.used or latest.used.items() <= self.names.items()):
            self._spend(node, latest.size)
        else:
            outer, room, self.used = self.used, self._room, {}
            value = self._build(node)
            latest = self._latest[node] = _Expansion(value, room - self._room, self.used)
            self.used = outer
        self.used |= latest.used
        return latest.value

    def _build(self, node: Node) -> Any:
        if node.tag != UNTAGGED:
            return self._tagged(node)
        if _reference(node):
            return self._expand(self.follow(node))
        if isinstance(node, ScalarNode):
            self._paid(node, node.value)
            return super().data(node)
        if isinstance(node, MappingNode):
            fields = self.fields(node).items()
            return {key: value for key, item in fields if (value := self._expand(item)) is not _ABSENT}
        self._spend(node, 1)
        items: list[Any] = []
        for item in node.value:
            found = _reference(item)
            if found and found["spread"]:
                items += self._list(self._look_up(found["name"], item), item)
            elif (value := self._expand(item)) is not _ABSENT:
                items.append(value)
        return items

    def _list(self, node: Node, place: Node) -> list[Any]:
        value = self._expand(node)
        if value is _ABSENT:
            return []
        if not isinstance(value, list):
            raise self.error(place, "expected a list")
        return value

    def _look_up(self, name: str, place: Node) -> Node:
        self._spend(place, 1)
        if name == "absent":
            return _ABSENT
        if name not in self.names:
            cause = unknown("name", f"${name}", [f"${known}" for known in [*self.names, "absent"]])
            raise self.error(place, f"{cause} (for a literal $, use quotes, or $$ in !text)")
        self.used[name] = self.names[name]
        return self.follow(self.names[name])

    def _tagged(self, node: Node) -> Any:
        if node is _ABSENT:
            return node
        if node.tag == "!repeat":
            return self._repeat(node)
        if node.tag == "!to-json":
            inner = type(node)(UNTAGGED, node.value, node.start_mark, node.end_mark)
            if isinstance(node, ScalarNode) and isinstance(inner, ScalarNode):
                inner.style = node.style
            return self._paid(node, wire.dumps(self.data(inner)))
        if node.tag == "!text":
            return self._text(node)
        if node.tag == "!from-json":
            try:
                return wire.loads(self._paid(node, self._scalar(node)))
            except ValueError as error:
                raise self.error(node, f"!from-json: {error}") from None
        if node.tag.startswith("!"):
            raise self.error(node, f"{unknown('tag', node.tag, _TAGS)} (quote text that starts with `!`)")
        return self._paid(node, super().data(node))

    def _text(self, node: Node) -> str:
        def fill(found: re.Match[str]) -> str:
            if found["escaped"]:
                return "$"
            name = found["named"] or found["braced"]
            if not name:
                raise self.error(node, "a $ here must start a name; write $$ for a literal one")
            value = self._expand(self._look_up(name, node))
            if type(value) in (str, int):
                return str(value)
            return "" if value is _ABSENT else wire.dumps(value)

        return Template.pattern.sub(fill, self._paid(node, self._scalar(node)))

    def _repeat(self, node: Node) -> Any:
        fields = self.fields(node, ["times", "items", "text"])
        if "times" not in fields or len(fields) != 2:
            raise self.error(node, "!repeat takes `times`, and one of `items` and `text`")
        times = self.data(fields["times"])
        if type(times) is not int or times < 0:
            raise self.error(fields["times"], "times: expected a whole number, 0 or more")
        self._spend(node, times)
        outer, self.names = self.names, dict(self.names)
        parts: list[Any] = []
        for n in range(1, times + 1):
            self.names["n"] = ScalarNode(UNTAGGED, str(n))
            if "text" in fields:
                parts.append(self._text(self.follow(fields["text"])))
            else:
                parts += self._list(fields["items"], fields["items"])
        self.names = outer
        return "".join(parts) if "text" in fields else parts

    def _scalar(self, node: Node) -> str:
        if not isinstance(node, ScalarNode):
            raise self.error(node, "expected text; quote text that starts with `{` or `[`")
        return str(node.value)

    def _paid(self, node: Node, text: str) -> str:
        self._spend(node, 1 + len(text) // CHARACTERS_PER_VALUE)
        return text

    def _spend(self, node: Node, values: int) -> None:
        self._room -= values
        if self._room < 0:
            cause = f"the cases expand to more than {limits.YAML_NODES:,} values; shrink or split the file"
            raise self.error(node, cause)


def _reference(node: Node) -> re.Match[str] | None:
    if isinstance(node, ScalarNode) and "$" in node.value and not node.style and node.tag == UNTAGGED:
        return _REFERENCE.fullmatch(node.value)
    return None
