"""Spell text so that every character shows, and none acts on a terminal or breaks a file."""

import json
import re
from collections.abc import Callable

_SYMBOLS = {"\n": "↵", "\t": "⇥"}
_SPACE = "␣"
# Printable to Python, yet drawn as nothing (fillers, variation selectors), or as one of the symbols above.
_MISLEADING = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef↵⇥␣]"
)
_UNUSUAL = re.compile("[^ -~]")
_ODD_SPACES = re.compile("^ +| +$|  +")


def _respell(text: str, spell: Callable[[str], str]) -> str:
    def one(match: re.Match[str]) -> str:
        character = match[0]
        return character if character.isprintable() and not _MISLEADING.match(character) else spell(character)

    return _UNUSUAL.sub(one, text)


def _name(character: str) -> str:
    return _SYMBOLS.get(character) or f"<U+{ord(character):04X}>"


def line(text: str, limit: int = 400) -> str:
    """One line. Past `limit` characters, the middle is left out."""
    if len(text) > limit + 30:
        half = limit // 2
        text = f"{text[:half]}…({len(text) - 2 * half:,} more characters)…{text[-half:]}"
    # Nearly all text is plain, and JUnit asks for some twenty lines of it a cell.
    if text.isascii() and (plain := text.replace("\n", "↵")).isprintable():
        return plain
    return _respell(text, _name)


def changed(text: str, limit: int, *, look_alike: bool) -> str:
    """A changed span: its easily missed spaces show too, and so do the code points of look-alike letters."""
    shown = line(text, limit)
    if "  " in f" {shown} ":
        shown = _ODD_SPACES.sub(lambda spaces: _SPACE * len(spaces[0]), shown)
    if look_alike:
        return re.sub("[^ -~↵⇥␣…]", lambda match: _name(match[0]), shown)
    return shown


def message(text: str, limit: int = 2000) -> list[str]:
    """The lines of a message, such as an error that ends in a server's log."""
    return line(text.strip(), limit).replace("<U+000D>↵", "↵").split("↵")


def command(text: str) -> str:
    """A command whose words were quoted by `shlex`, whole, on one line, and meaning the same to bash."""

    def spell(character: str) -> str:
        escapes = "".join(f"\\x{byte:02x}" for byte in character.encode(errors="surrogateescape"))
        return f"'$'{escapes}''"

    return _respell(text, spell)


def json_line(text: str) -> str:
    """One line of JSON, meaning the same."""
    return _respell(text, lambda character: json.dumps(character)[1:-1])
