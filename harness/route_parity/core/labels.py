"""A build's label: the `release` of its cells. It is a version, or a name such as a checkout's."""

import re

from packaging.version import InvalidVersion, Version

LATEST = "latest"
UNKNOWN = "unknown"
"""Of a live server that does not say its version."""

_NAME = re.compile(r"[^\W\d_][\w.+-]*")


def as_version(text: str | None) -> Version | None:
    try:
        return Version(text or "")
    except InvalidVersion:
        return None


def is_name(label: str) -> bool:
    """A name cannot be mistaken for a version, a range of versions or one of our own words."""
    return bool(_NAME.fullmatch(label)) and as_version(label) is None and label not in (LATEST, UNKNOWN, "all")


def release_order(label: str) -> tuple[str, Version]:
    """Versions from old to new, then names: one's own build is usually newer than any release."""
    if is_name(label):
        return label, Version("0")
    return "", as_version(label) or Version("0")
