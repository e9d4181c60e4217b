"""What may be shown of things that can hold a credential."""

import re

HIDDEN = "[hidden]"


def public_url(text: str) -> str:
    """A URL, or a value that ends in one, less its user, password and query."""
    parts = re.fullmatch(r"(.*?://)?(?:[^/?#]*@)?([^/?#]*)([^?#]*).*", text, re.DOTALL)
    assert parts
    scheme, host, path = parts.groups("")
    # A password with an unescaped `/`, `?` or `#` would be taken for a port.
    return scheme + ((host + path).rstrip("/") if re.fullmatch(r"(\[.*\]|[^:]*)(:\d*)?", host) else HIDDEN)
