"""Tell a file's form from its first lines, and hand it to that form's reader.

A form is chosen once. Text that fails as one form is never tried as another, where it could mean
something else.
"""

import json
import re
from collections.abc import Iterable, Iterator
from io import StringIO, TextIOWrapper
from itertools import chain
from pathlib import Path
from typing import TextIO

from yaml import MappingNode

from route_parity.core import limits
from route_parity.core.errors import InputError
from route_parity.requests.files.curl import CURL, curl_entries
from route_parity.requests.files.entry import (
    CASE_FILE,
    MESSAGES_KEY,
    SGLANG_LOG,
    Entry,
    Place,
    entry_of,
    undecoded,
)
from route_parity.requests.files.json_text import OPENING, RECORD, json_entries
from route_parity.requests.files.python_literal import is_python, python_entries
from route_parity.system.yaml import YamlFile, one_or_many

_HEAD = 2**20
_FIRST = r"\A(?:[ \t]*+(?:#.*|//.*)?\n)*+"
_FENCE = r"(?:```|~~~)"
_ASSIGNMENT = r"[ \t]*+\w++(?:: ?(?i:dict|list|any)[^=\n]{0,80}|[ \t]*+)=[ \t]*(?:[{\[(]|dict\()"
_KEY = r"""[-\w"']++[ \t]*:\s"""
_REQUEST_KEY = r"""(?:- )?["']?(?:messages|body|request|cases)["']?[ \t]*:"""
_LOGGED_TEXT = r"(?:Receive|Receive OpenAI|Finish): obj="
_LOGGED_JSON = r'\{"timestamp": "[^"]*", "event": "request\.'
# The first that matches decides.
_SIGNS = [
    # By the first line that is not a comment.
    ("json", rf"{_FIRST}[ \t]*{OPENING}"),
    ("curl", rf"{_FIRST}{CURL}.*(?:\s-|://|[\\^]$)"),
    ("python", rf"{_FIRST}{_ASSIGNMENT}"),
    # By a line at the left margin, where a message that quotes some other form cannot stand.
    ("markdown", rf"^{_FENCE}"),
    ("log", rf"""^(?![ \t])[^"'{{\n]{{0,200}}(?:{_LOGGED_TEXT}|{_LOGGED_JSON})"""),
    ("yaml", rf"{_FIRST}---$"),
    ("json", rf"(?:^{RECORD}|{_FIRST}(?!.*(?:curl |<<))).*+\n++{RECORD}"),
    ("yaml", rf"^{_REQUEST_KEY}|{_FIRST}(?:- +\{{|(?:- |[ \t]+){_KEY})"),
    # By weaker signs.
    ("coloured", r"^\x1b\["),
    ("markdown", rf"^[ \t>]*+{_FENCE}"),
    ("curl", rf"""^{CURL}|^[^#"{{\n]{{0,200}}\bcurl(?:\.exe)? +(?:-|["']?http)|\| *curl """),
    ("python", rf"^{_ASSIGNMENT}|^(?:import|from) \w|^[\w. =]+\.create\("),
    ("json", rf"^\{{|{_FIRST}\Z"),
    ("yaml", rf"{_FIRST}{_KEY}|^---"),
]
_REFUSALS = {"log": SGLANG_LOG, "coloured": "this has terminal colour codes; save it without them"}
_UNKNOWN = "not a form of request that can be read: expected JSON, a curl command, a Python dict or YAML"


def file_entries(path: Path) -> Iterator[Entry]:
    try:
        with path.open("rb") as data:
            encoding = json.detect_encoding(data.peek(4)[:4])
            # A bad byte is let through here, so that it spoils only the entry that holds it.
            with TextIOWrapper(data, encoding, "surrogateescape") as stream:
                yield from _entries(stream, Place(path))
    except OSError as error:
        raise InputError(path, None, error.strerror or str(error)) from None
    except UnicodeError:
        raise InputError(path, None, "this is not UTF-8 text; save the file as UTF-8") from None


def _entries(stream: TextIO, place: Place) -> Iterator[Entry]:
    lines = _lines(stream)
    head = list(_take(lines, _HEAD))
    form = _form("".join(line[:_HEAD] for line in head), place)
    lines = chain(head, lines)
    if form == "json":
        yield from json_entries(lines, place)
        return
    text = "".join(_take(lines, limits.WHOLE_TEXT))
    if len(text) > limits.WHOLE_TEXT:
        raise place.error(limits.TOO_LONG)
    if error := undecoded(text, place):
        raise error
    yield from _READERS[form](text, place)


def _lines(stream: TextIO) -> Iterator[str]:
    """Of a line past the limit, give just enough to show that it is."""
    while line := stream.readline(limits.WHOLE_TEXT + 1):
        yield line
        while len(line) > limits.WHOLE_TEXT and not line.endswith("\n"):
            line = stream.readline(limits.WHOLE_TEXT + 1)


def _take(lines: Iterable[str], size: int) -> Iterator[str]:
    """Lines, up to the one that takes them past `size`."""
    for line in lines:
        yield line
        size -= len(line)
        if size < 0:
            return


def _form(head: str, place: Place) -> str:
    for form, sign in _SIGNS:
        if match := re.search(sign, head, re.MULTILINE):
            if form in _REFUSALS:
                raise place.at(head, match.start()).error(_REFUSALS[form])
            if form == "json" and is_python(re.sub(_FIRST, "", head)):
                # One printed dict at the top does not make a JSON log Python.
                records = re.findall(rf"(?m)^{RECORD}.*", head)
                return "python" if all(map(is_python, records[1:])) else "json"
            return form
    raise undecoded(head, place) or place.error(_UNKNOWN)


def _yaml_entries(text: str, place: Place) -> Iterator[Entry]:
    file = YamlFile(place.path, "\n" * (place.line - 1) + text)
    for document in file.documents:
        for node in one_or_many(document):
            try:
                # A case file has tags of its own, which `data` would refuse first.
                keys = file.fields(node) if isinstance(node, MappingNode) else {}
                if "cases" in keys and "messages" not in keys:
                    raise file.error(node, CASE_FILE)
                yield entry_of(file.data(node), Place(place.path, node.start_mark.line + 1))
            except InputError as error:
                yield error


def _markdown_entries(text: str, place: Place) -> Iterator[Entry]:
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().disable("inline").parse(text)
    fences = [(token.map[0], token.content) for token in tokens if token.type == "fence" and token.map]
    # A bug report also quotes replies and tracebacks.
    with_requests = [(line, code) for line, code in fences if MESSAGES_KEY.search(code)]
    for line, code in with_requests or fences:
        try:
            yield from _entries(StringIO(code), place.down(line + 1))
        except InputError as error:
            yield error


_READERS = {
    "curl": curl_entries,
    "python": python_entries,
    "yaml": _yaml_entries,
    "markdown": _markdown_entries,
}
