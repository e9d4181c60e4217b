"""An entry of a known-drift file."""

from datetime import date
from functools import lru_cache

from msgspec import Struct
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from route_parity.core.cell import UNEXPLAINED
from route_parity.core.labels import UNKNOWN, is_name

DEFAULT_ROUTES = "queued,chat"


@lru_cache(maxsize=1024)
def _in_range(release: str, wanted: str) -> bool:
    """`wanted` is a label, or a range such as `>=0.5.20,<1`. A range holds versions only, not names."""
    try:
        return SpecifierSet(f"=={wanted}" if wanted[:1].isdigit() else wanted).contains(Version(release), True)
    except (InvalidVersion, InvalidSpecifier):
        return release == wanted


def _is_readable(wanted: str) -> bool:
    if wanted in ("*", UNKNOWN) or is_name(wanted):
        return True
    try:
        if wanted[:1].isdigit():
            Version(wanted)
        else:
            SpecifierSet(wanted)
    except (InvalidVersion, InvalidSpecifier):
        return False
    return bool(wanted.strip())


def mark(cause: str, signature: str | None) -> str:
    """The name of what an entry or a finding is about. The baseline stores it."""
    return f"{cause} {signature}" if signature else cause


class Entry(Struct, frozen=True, kw_only=True, rename="kebab", omit_defaults=True):
    cause: str
    signature: str | None = None
    families: tuple[str, ...]
    releases: tuple[str, ...]
    routes: str = DEFAULT_ROUTES
    forms: tuple[str, ...] = ()
    """The ways in which the cause may show; see `core.forms`."""
    seen_in: tuple[str, ...] = ()
    """The cases that showed it, where those were not the usual ones. Only a run of them can find it gone."""
    seen_with: str = ""
    """The set-up that showed it, where that was not the usual one. Only a run with it can find it gone."""
    reason: str
    link: str | None = None
    expires: date | None = None

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("`reason` is empty: say why this drift is acceptable")
        if (self.cause == UNEXPLAINED) != bool(self.signature):
            raise ValueError("`signature` goes with `cause: unexplained`, and unexplained drift needs one")
        if not self.families or not self.releases:
            raise ValueError('`families` and `releases` cannot be empty; "*" stands for all')
        for wanted in self.releases:
            if not _is_readable(wanted):
                raise ValueError(f'{wanted!r} is not a release, a build\'s label or a range such as ">=0.5.20,<1"')

    @property
    def named_releases(self) -> list[str]:
        """Those that it names one by one, and not by a range."""
        return [each for each in self.releases if each[0].isdigit() or is_name(each)]

    def has_family(self, family: str) -> bool:
        return family in self.families or "*" in self.families

    def has_release(self, release: str) -> bool:
        return any(wanted == "*" or _in_range(release, wanted) for wanted in self.releases)

    def expired(self, today: date) -> bool:
        return self.expires is not None and self.expires < today

    def __str__(self) -> str:
        return f"{mark(self.cause, self.signature)} ({', '.join(self.families)} on {', '.join(self.releases)})"
