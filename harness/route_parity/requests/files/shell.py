"""Shell text cut into commands and words, with quoting undone and nothing expanded or run.

`shlex` knows neither `$'...'`, here-documents nor cmd, and does not say whether a `$` was quoted.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from route_parity.core import limits

EXPANSION = (
    "the body has a shell variable or substitution, which is never expanded; "
    "write its value out, or put a literal `$` or backtick inside single quotes"
)
UNCLOSED = "a quote is never closed; inside single quotes, write an apostrophe as '\\''"
_UNENDED = "the here-document is never closed"
_BLANKED = "the browser put spaces for non-ASCII characters when it copied this for cmd; use Copy as cURL (bash)"


@dataclass
class Word:
    start: int
    end: int
    text: str = ""
    problem: str = ""
    """Why `text` is not what the shell would pass on."""
    problem_at: int = 0


@dataclass
class Command:
    words: list[Word] = field(default_factory=list)
    stdin: Word | None = None
    """A here-document or here-string, its own or that of a bare `cat` piped into it."""


_BETWEEN = (
    # A line that starts with an option lost its continuation mark in the paste.
    r"(?P<space>[ \t\xa0]+|{mark}[ \t]*\n\s*|(?<=\s)`\n)"
    r"|(?P<newline>\n\s*+(?P<option>(?=-))?)|(?P<pipe>\|(?!\|))|(?P<end>[;&|]+)|"
)
_BASH = re.compile(
    r"(?P<joined>(?<=\S)\\\n(?=\S))|"
    + _BETWEEN.format(mark=r"\\")
    + r"""(?P<comment>(?<!\S)\#[^\n]*)
    |(?P<string_in><<<)
    |<<-?[ \t]*(?P<document>[^\s;&|<>()]+)
    |"\$\(\s*cat[ ]*<<-?[ ]*(?P<mark>['"\\]?)(?P<tag>\w+)['"]?[ ]*\n
        (?:(?P<cat>.*?)\n[ \t]*(?P=tag)\s*\)"|(?P<unended>.*))
    |'(?P<single>[^']*+)'
    |\$'(?P<ansi>(?:[^'\\]++|\\.)*+)'
    |"(?P<double>(?:[^"\\]++|\\.)*+)"
    |(?P<unclosed>\$?['"].*)
    |\\(?P<escaped>.)
    |(?P<bare>(?:[^\s'"\\;&|<$]++|\$(?!'))++|.)""",
    re.VERBOSE | re.DOTALL,
)
_CMD = re.compile(
    _BETWEEN.format(mark=r"\^")
    + r"""\^"(?P<copied>(?:[^^]++|\^\\\^[\\"]|\^[^"])*+)\^"
    |"(?P<quoted>(?:[^"\\]++|\\[\\"]?|"")*+)"
    |(?P<unclosed>\^?".*)
    |\^(?P<escaped>.)
    |(?P<bare>[^\s"^;&|]++|.)""",
    re.VERBOSE | re.DOTALL,
)
_IS_CMD = re.compile(r"""[^'{]*?\s\^(?:"|[ \t]*\n)""")

# For each kind of quoting, what makes the text differ from what was meant: group 1 is the culprit.
_BASH_EXPANSION = (re.compile(r"(?s)\\.|(`|\$[\w{(@*#?$!-])"), EXPANSION)
_PROBLEMS = {
    "double": _BASH_EXPANSION,
    "bare": _BASH_EXPANSION,
    "expanding": _BASH_EXPANSION,
    "quoted": (re.compile(r"(%[A-Za-z_]\w*%)"), EXPANSION),
    "copied": (re.compile(r"(\^ )|\^."), _BLANKED),
    "unclosed": (re.compile(r"\A()"), UNCLOSED),
    "unended": (re.compile(r"\A()"), _UNENDED),
}
_ANSI_ESCAPE = re.compile(
    rb"(?s)(?P<units>(?:\\u[0-9a-fA-F]{4})+)|\\(?:x(?P<hex>[0-9a-fA-F]{1,2})|(?P<octal>[0-7]{1,3})"
    rb"|(?:u(?=[0-9a-fA-F]{1,3}(?![0-9a-fA-F]))|U)(?P<point>[0-9a-fA-F]{1,8})|(?P<letter>.))"
)
_ANSI_LETTERS = dict(zip(b"abeEfnrtv\\'\"?", b"\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def _ansi_bytes(escape: re.Match[bytes]) -> bytes:
    if units := escape["units"]:
        # Browsers write a character beyond the BMP as two UTF-16 units.
        text = bytes.fromhex(units.replace(b"\\u", b"").decode()).decode("utf-16-be", "surrogatepass")
        return text.encode(errors="surrogatepass")
    if escape["point"]:
        point = int(escape["point"], 16)
        return chr(point).encode(errors="surrogatepass") if point < 0x110000 else b"\xff"
    if letter := escape["letter"]:
        return bytes([_ANSI_LETTERS[letter[0]]]) if letter[0] in _ANSI_LETTERS else escape[0]
    return bytes([int(escape["hex"], 16) if escape["hex"] else int(escape["octal"], 8) & 0xFF])


def _windows_escape(escape: re.Match[str]) -> str:
    """Windows programs read backslashes as escapes only in a run that ends at a quote."""
    if escape[2] is not None:
        return "\\" * (len(escape[1]) // 2) + escape[2]
    return {'""': '"', "^\n": ""}.get(escape[0], escape[0])


_UNQUOTE: dict[str, Callable[[str], str]] = {
    "ansi": lambda text: _ANSI_ESCAPE.sub(_ansi_bytes, text.encode()).decode(errors="surrogateescape"),
    "double": lambda text: re.sub(r'\\(?:\n|([$`"\\]))', r"\1", text),
    "expanding": lambda text: re.sub(r"\\(?:\n|([$`\\]))", r"\1", text),
    # A browser doubles every backslash, though Windows halves only some. This gives what the browser sent.
    "copied": lambda text: re.sub(r"(?s)\^\\\^(.)|\^(\n)\n?|\^(.)", r"\1\2\3", text),
    "quoted": lambda text: re.sub(r'(\\++)("|\Z)?|""|\^\n', _windows_escape, text),
}


def _word(kind: str, text: str, start: int, end: int) -> Word:
    written = text[start:end]
    word = Word(start, end, _UNQUOTE.get(kind, str)(written))
    if kind in _PROBLEMS:
        sign, problem = _PROBLEMS[kind]
        if culprit := next((match for match in sign.finditer(written) if match[1] is not None), None):
            word.problem, word.problem_at = problem, start + culprit.start()
    return word


def _joined(parts: list[Word]) -> Word:
    worst = next((part for part in parts if part.problem), parts[0])
    text = "".join(part.text for part in parts)
    return Word(parts[0].start, parts[-1].end, text, worst.problem, worst.problem_at)


def _here_document(text: str, position: int, delimiter: str) -> tuple[Word, int]:
    """The document that starts below the command line at `position`, and where it ends."""
    line_end = re.compile(r"(?<!\\)\n").search(text, position)
    start = line_end.end() if line_end else len(text)
    tag = re.sub(r"""['"\\]""", "", delimiter)
    closing = re.compile(rf"(?m)^[ \t]*{re.escape(tag)}[ \t]*$").search(text, start)
    if not closing:
        return _word("unended", text, start, len(text)), len(text)
    return _word("expanding" if tag == delimiter else "single", text, start, closing.start()), closing.end()


def _tokens(text: str) -> Iterator[tuple[str, Word]]:
    """Words, and what stands between them. A here-document comes where its `<<` stands."""
    syntax = _CMD if _IS_CMD.match(text) else _BASH
    parts: list[Word] = []
    position = document_end = 0
    for _ in range(limits.SHELL_PIECES):
        if not (match := syntax.match(text, position)):
            break
        kind, position = str(match.lastgroup), match.end()
        if kind in ("joined", "comment"):
            continue
        if kind == "cat":
            parts.append(_word("single" if match["mark"] else "expanding", text, *match.span(kind)))
        elif kind not in ("space", "newline", "pipe", "end", "string_in", "document"):
            parts.append(_word(kind, text, *match.span(kind)))
        else:
            if parts:
                yield "word", _joined(parts)
            parts = []
            word = Word(*match.span())
            if kind == "document":
                if document_end > position:
                    continue
                word, document_end = _here_document(text, position, match[kind])
            elif kind == "newline" and document_end > match.start():
                position = document_end
            elif kind == "newline" and match["option"] is not None:
                continue
            yield kind, word
    else:
        raise ValueError(f"this command has more than {limits.SHELL_PIECES:,} pieces; save its body as JSON")
    if parts:
        yield "word", _joined(parts)


def commands(text: str) -> Iterator[Command]:
    """Raises ValueError past the limit on pieces."""
    command, previous = Command(), ""
    for kind, word in _tokens(text):
        if kind == "document" or (kind, previous) == ("word", "string_in"):
            command.stdin = word
        elif kind == "word":
            command.words.append(word)
        elif kind == "pipe" and [word.text for word in command.words if word.text != "$"] == ["cat"]:
            command = Command(stdin=command.stdin)
        elif kind in ("newline", "pipe", "end") and command.words:
            yield command
            command = Command()
        if kind != "space":
            previous = kind
    if command.words:
        yield command
