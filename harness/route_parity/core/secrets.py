"""What may be shown of things that can hold a credential."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from route_parity.core.errors import ParityError

HIDDEN = "[hidden]"

_HARMLESS = re.compile(
    r"-?\d{1,5}(\.\d{1,5})?|true|false|null|none|auto|default|on|off|enabled|disabled|minimal|low|medium|high|xhigh|max|",
    re.IGNORECASE,
)
# The punctuation that ends a quotation or a sentence is not part of a URL.
_TO_ITS_END = r"""\S*[^\s'".,;:)}]"""
# A URL that has been through `Path` is left with one slash.
_URL = re.compile(rf"(?P<scheme>(?<=\w)://|(?:(?<=http)|(?<=https)):/)(?P<rest>{_TO_ITS_END})")
_BARE_LOGIN = re.compile(r"(?<![\w.%+-])[\w.%+-]+:(?!/)\S{1,2000}@(?=[\w\[])")
_BARE_QUERY = re.compile(rf"(?<=[\w/])\?[\w.%-]+={_TO_ITS_END}")
# The `@` of a git revision follows no login, and ssh's `git@` is everyone's.
_GIT_REVISION = re.compile(
    r"(git\+(?:file://|\w+://(?:git@)?[\w.-]+(?::\d+)?/)[^\s@?#:]*(?:@[^\s@?#:,]*)?(?![^\s,]*[@?]))"
)


def public_url(text: str) -> str:
    """A URL, or a value that ends in one, less its user, password and query."""
    parts = re.fullmatch(r"(.*?://)?(?:[^/?#]*@)?([^/?#]*)([^?#]*).*", text, re.DOTALL)
    assert parts
    scheme, host, path = parts.groups("")
    # A password with an unescaped `/`, `?` or `#` would be taken for a port.
    return scheme + ((host + path).rstrip("/") if re.fullmatch(r"(\[.*\]|[^:]*)(:\d*)?", host) else HIDDEN)


def split_url_prefix(value: str) -> tuple[str | None, str]:
    """`URL=VALUE` is for that server only."""
    found = re.fullmatch(r"(https?://[^=]*)=(.*)", value, re.DOTALL)
    if found and "?" in found[1]:
        raise ParityError(f"name {public_url(found[1])} without its query where a setting is for it alone")
    return (public_url(found[1]), found[2]) if found else (None, value)


def _hidden_url(url: re.Match[str]) -> str:
    address, question_mark, query = url["rest"].partition("?")
    _, at_sign, place = address.rpartition("@")
    place, hash_sign, fragment = place.partition("#")
    # A password may hold a `?`, and a log may cut one short, so that it stands where a port would.
    if "@" in query or re.match(r"[^/\[:]*:[^\d/*]", place):
        return url["scheme"] + HIDDEN
    login = f"{HIDDEN}@" if at_sign else ""
    anchor = hash_sign + (HIDDEN if "=" in fragment else fragment)
    return url["scheme"] + login + place + anchor + (f"?{HIDDEN}" if question_mark else "")


def _around_git_revisions(hide: Callable[[str], str], text: str) -> str:
    pieces = _GIT_REVISION.split(text)
    pieces[::2] = map(hide, pieces[::2])
    return "".join(pieces)


def _hide_in_urls(text: str) -> str:
    return _URL.sub(_hidden_url, text)


def _hide_in_addresses(text: str) -> str:
    return _BARE_QUERY.sub(f"?{HIDDEN}", _BARE_LOGIN.sub(f"{HIDDEN}@", _hide_in_urls(text)))


def hide_in_urls(text: str) -> str:
    """The text, with the user, password and query of each URL in it hidden."""
    return _around_git_revisions(_hide_in_urls, text)


def hide_in_addresses(text: str) -> str:
    """As `hide_in_urls`, and also where an address was typed without its scheme."""
    return _around_git_revisions(_hide_in_addresses, text)


def is_harmless(text: str) -> bool:
    """Whether it is too small a number, or too common a word, to be anyone's secret."""
    return bool(_HARMLESS.fullmatch(text))


def hide_unless_harmless(text: str) -> str:
    return text if is_harmless(text) else HIDDEN


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """JSON data with each of its string values changed."""
    if isinstance(value, dict):
        return {key: map_strings(change, child) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map_strings(change, child) for child in value)
    return change(value) if isinstance(value, str) else value


def scrub(text: str, secrets: Iterable[str]) -> str:
    """The text with these hidden. A short one is hidden only as a whole word, so that the rest stays readable."""
    patterns = [
        re.escape(secret) if len(secret) >= 8 else rf"(?<!\w){re.escape(secret)}(?!\w)"
        for secret in sorted(filter(None, secrets), key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), HIDDEN, text) if patterns else text
