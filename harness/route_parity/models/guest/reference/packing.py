"""Plain data as text for a pipe, and back, unchanged.

JSON would turn tuples into lists and join the halves of a surrogate pair. pickle cannot nest as deep as a request can.
"""

import marshal
from base64 import b64decode, b64encode
from typing import Any

# The two ends may be different versions of Python. All that are supported read this format.
_FORMAT = 4


def pack(value: Any) -> str:
    return b64encode(marshal.dumps(value, _FORMAT)).decode()


def unpack(text: str) -> Any:
    return marshal.loads(b64decode(text))
