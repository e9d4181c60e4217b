"""What may be shown of things that can hold a credential."""

import re

HIDDEN = "[hidden]"


def public_url(text: str) -> str:
    """A URL, or a value that starts with one, less its user, password and query."""
    return re.sub(r"\?.*", "", re.sub(r"(^|(?<=://))(?!.*://).*@", "", text)).rstrip("/")
