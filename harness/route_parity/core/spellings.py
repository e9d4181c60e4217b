"""Finding secrets in a text that may have escaped them, as URLs, JSON, Python and HTML do."""

import re
from collections.abc import Iterable
from functools import cache
from html.entities import html5

# A shorter secret, such as the `1` of `?version=1`, is also a part of many innocent words.
_DISTINCTIVE_LENGTH = 8
# An escape ends in a letter or a digit, but a word can start after it.
_WORD_START = r"(?:(?<!\w)|(?<=%\w\w)|(?<=%25\w\w)|(?<=\\[nrt])|(?<=\\x\w\w)|(?<=\\u\w{4}))"
# Each of these three allows for a text that was escaped twice.
_PERCENT = "%(?:25)?"
_BACKSLASH = r"\\{1,3}"
_AMPERSAND = "&(?:amp;)?"


def _hex(number: int, digits: int = 1) -> str:
    return f"(?i:{number:0{digits}x})"


def _byte_pattern(byte: int) -> str:
    return f"(?:{_PERCENT}|{_BACKSLASH}x){_hex(byte, 2)}"


@cache
def _character_pattern(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    code, utf8, utf16 = ord(character), character.encode(), character.encode("utf-16-be")
    json_units = (int.from_bytes(utf16[start : start + 2]) for start in range(0, len(utf16), 2))
    entities = [name for name, meaning in html5.items() if meaning == character and name.endswith(";")]
    # Escapes come before the character itself, or a secret's last `%` or `&` would match only the start of one.
    spellings = [
        "".join(map(_byte_pattern, utf8)),
        "".join(f"{_BACKSLASH}u{_hex(unit, 4)}" for unit in json_units),
        f"{_BACKSLASH}[xU]0*{_hex(code)}",
        f"{_AMPERSAND}#(?:0*{code}|[xX]0*{_hex(code)});",
        *(_AMPERSAND + name for name in entities),
        f"(?:{_BACKSLASH})?{re.escape(character)}",
    ]
    if not character.isascii():
        # WSGI servers read a URL's bytes as Latin-1.
        spellings.append(re.escape(utf8.decode("latin-1")))
    if character == " ":
        spellings += [r"\s", _character_pattern("+")]
    return f"(?:{'|'.join(spellings)})"


def _secret_pattern(secret: str) -> str:
    pattern = "".join(map(_character_pattern, secret))
    return pattern if len(secret) >= _DISTINCTIVE_LENGTH else rf"{_WORD_START}{pattern}(?!\w)"


def any_spelling(secrets: Iterable[str]) -> re.Pattern[str]:
    """Matches each of these, of which there is at least one. The longest is tried first, since it may hold another."""
    return re.compile("|".join(map(_secret_pattern, sorted(secrets, key=len, reverse=True))))
