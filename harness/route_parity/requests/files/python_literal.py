"""A Python dict literal, or a list of them. It is parsed, never evaluated."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any

from route_parity.core import limits, wire
from route_parity.core.errors import InputError
from route_parity.requests.files.entry import Entry, Place, entry_of
from route_parity.requests.files.json_text import RECORD

_STRING_OR_SPACE = re.compile(r"""\s+|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?""")
_JSON_TOKENS = re.compile(r'(?:[][{}:,\s]++|-?\d[-+.\deE]*+|(?!""")"(?:[^"\\\n]++|\\.)*+")*+')
_PYTHON_VALUE = re.compile(r"""[rbfu]?'|[rbfu]"|\"\"\"|\(|(?:True|False|None)\b""")
_JSON_WORDS = {"true": "True", "false": "False", "null": "None"}


def is_python(text: str) -> bool:
    """Whether the first thing here that JSON lacks is Python's. A spare comma alone shows nothing."""
    tokens = _JSON_TOKENS.match(text)
    end = tokens.end() if tokens else 0
    value_is_due = text[:end].rstrip().endswith(("{", "[", ",", ":"))
    return value_is_due and bool(text.startswith("#", end) or _PYTHON_VALUE.match(text, end))


def python_entries(text: str, place: Place) -> Iterator[Entry]:
    # A log of printed dicts is parsed line by line, so that a bad one spoils only itself.
    is_log = re.match(rf"\s*{RECORD}", text)
    pieces = re.split(rf"(?m)^(?={RECORD})", text) if is_log else [text]
    for piece in pieces:
        try:
            yield from _Source(piece, place).entries()
        except InputError as error:
            yield error
        place = place.at(piece, len(piece))


class _Source:
    def __init__(self, text: str, place: Place) -> None:
        # A literal copied from inside a function starts indented.
        self._text = re.sub(r"\A((?:[ \t]*+(?:#.*)?\n)*+)[ \t]+", r"\1", text)
        self._lines = self._text.encode().split(b"\n")
        self._place = place

    def entries(self) -> Iterator[Entry]:
        # Any other statement could change a literal, so it is looked for before one is yielded.
        for literal in [self._literal(statement) for statement in self._parse()]:
            nodes = literal.elts if isinstance(literal, ast.List | ast.Tuple) else [literal]
            for node in nodes:
                try:
                    yield entry_of(self._value(node), self._at(node))
                except InputError as error:
                    yield error

    def _parse(self) -> list[ast.stmt]:
        # The parser takes hundreds of bytes for each token.
        if len(_STRING_OR_SPACE.sub("", self._text)) > limits.YAML_NODES:
            raise self._place.error("this is too large for a Python literal; save it as JSON")
        try:
            with warnings.catch_warnings(action="ignore"):
                return ast.parse(self._text).body
        except SyntaxError as error:
            cause = limits.TOO_DEEP if "too many nested" in error.msg else f"broken Python: {error.msg}"
            raise self._place.down((error.lineno or 1) - 1).error(cause) from None
        except ValueError as error:
            raise self._place.error(f"broken Python: {error}") from None
        except (RecursionError, MemoryError):
            raise self._place.error(limits.TOO_DEEP) from None

    def _at(self, node: ast.expr | ast.stmt) -> Place:
        return self._place.down(node.lineno - 1)

    def _literal(self, statement: ast.stmt) -> ast.expr:
        match statement:
            case ast.Expr(value) | ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, value):
                if isinstance(value, ast.Dict | ast.List | ast.Tuple):
                    return value
        raise self._at(statement).error("Python code is never run; keep only the request, as a {...} literal")

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Dict(keys, values):
                pairs = [(self._key(key, item), self._value(item)) for key, item in zip(keys, values, strict=True)]
                try:
                    return wire.unique_keys(pairs)
                except ValueError as error:
                    raise self._at(node).error(str(error)) from None
            case ast.List(items) | ast.Tuple(items):
                return [self._value(item) for item in items]
            case ast.Constant(str() | bool() | None as value):
                return value
            case ast.Constant(int() | float() as value):
                return self._number(node, value, "")
            case ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant(int() | float() as value)):
                return self._number(node.operand, value, "-" if isinstance(node.op, ast.USub) else "")
            case ast.Name(name) if name in _JSON_WORDS:
                cause = f"`{name}` is JSON, but the text around it is Python; write `{_JSON_WORDS[name]}`"
                raise self._at(node).error(cause)
        raise self._at(node).error("Python code is never run; write this value out as a literal")

    def _key(self, key: ast.expr | None, item: ast.expr) -> str:
        if key is None:
            raise self._at(item).error("Python code is never run; write out the keys that `**` adds")
        match key:
            case ast.Constant(str() as name):
                return name
            case ast.Constant(int()):
                # As in `logit_bias`: json.dumps sends the key as text.
                return wire.dumps(self._value(key))
        raise self._at(key).error("a key must be text in quotes")

    def _number(self, node: ast.expr, value: float, sign: str) -> int | wire.Number:
        spelling = self._lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
        if not re.fullmatch(r"(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?", spelling):
            if abs(value) > 10**1000:
                raise self._at(node).error("this number is too large")
            # JSON has no `1_000` or `.5`: take what json.dumps would send. Adding 0 turns a bool into an int.
            spelling = repr(value + 0)
        return wire.number(sign + spelling)
