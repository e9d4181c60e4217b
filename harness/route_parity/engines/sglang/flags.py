"""SGLang's command line, as words."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from route_parity.core.errors import ParityError
from route_parity.core.secrets import hide_in_urls, map_strings

TEMPLATE_DEFAULTS = "--default-chat-template-kwargs"


def without_flags(unwanted: re.Pattern[str], words: Iterable[str]) -> list[str]:
    """`unwanted` matches whole names, such as `--port`. A flag takes its values with it."""
    kept, dropping = [], False
    for word in words:
        if word.startswith("--"):
            dropping = bool(unwanted.fullmatch(word.partition("=")[0]))
        if not dropping:
            kept.append(word)
    return kept


def anchored(word: str) -> str:
    """A server runs in a folder of its own, where a relative path such as a template's would not be found."""
    flag, equals, value = word.rpartition("=")
    return f"{flag}{equals}{Path(value).resolve()}" if os.path.isfile(value) else word  # noqa: PTH113 - JSON is no path


def _json_object(text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(text), dict):
            return data
    raise ParityError(f"""{TEMPLATE_DEFAULTS} takes a JSON object in quotes, such as '{{"enable_thinking": false}}'""")


def with_template_defaults(words: Iterable[str], winning: Mapping[str, Any] = {}) -> tuple[str, ...]:
    """With all default template kwargs in one flag, since SGLang reads only the last. Later ones win, key by key.

    A template may write them into a prompt, which reports show whole, so they lose the credentials of their URLs.
    """
    others, defaults, rest = [], dict[str, Any](), iter(words)
    for word in rest:
        flag, equals, value = word.partition("=")
        if flag == TEMPLATE_DEFAULTS:
            defaults |= _json_object(value if equals else next(rest, ""))
        else:
            others.append(word)
    defaults = map_strings(hide_in_urls, defaults | dict(winning))
    return (*others, TEMPLATE_DEFAULTS, json.dumps(defaults)) if defaults else tuple(others)
