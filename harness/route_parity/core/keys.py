"""Short hashes that name things in the files that users commit."""

from collections.abc import Sequence
from hashlib import sha256


def short_hash(content: str | bytes, digits: int) -> str:
    return sha256(content.encode(errors="surrogatepass") if isinstance(content, str) else content).hexdigest()[:digits]


def request_key(request: str, after: Sequence[str] = ()) -> str:
    """The same request has the same key under any case id."""
    return short_hash("\n".join([*after, request]), 12)
