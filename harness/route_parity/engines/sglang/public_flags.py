"""SGLang's flags as they may be shown. A value is hidden unless it is known to be harmless."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from route_parity.core.secrets import HIDDEN, hide_in_addresses, hide_unless_harmless, is_harmless
from route_parity.engines.sglang.flags import TEMPLATE_DEFAULTS

_FLAG = re.compile(r"--[a-z][a-z0-9_-]*")
# Their value is one of SGLang's own names, such as `qwen` or `fp8_e4m3`.
_TAKES_A_CHOICE = re.compile(
    r"--(.*-(parser|backend|dtype|policy|algorithm|strategy|mode|method|format|impl|quantization)|dtype|quantization"
    r"|device|host|log-level(-http)?|sampling-defaults|chat-template|completion-template|hf-chat-template-name)"
)
_CHOICE = re.compile(r"[\w.+-]{1,32}")
_TAKES_A_SIZE = re.compile(r"--.*-(length|len|tokens|size|seed|timeout)")
_SIZE = re.compile(r"\d{1,10}[kKmMgG]?")
_TAKES_A_NAME = re.compile(
    r"--(chat-template|completion-template|tokenizer-path|model-path|speculative-draft-model(-path)?|lora-paths"
    r"|served-model-name|revision|download-dir|config)"
)
_TAKES_JSON = (TEMPLATE_DEFAULTS, "--json-model-override-args", "--preferred-sampling-params", "--mm-process-config")
_JSON_KEY = re.compile(r'"[a-z_]{1,32}"\s*:')
_PIECE = re.compile(r"""[^\s"'{}\[\],;:@?&#=\\]{4,}""")


def _public_data(data: Any) -> Any:
    if isinstance(data, dict):
        return {key if key.isidentifier() else HIDDEN: _public_data(child) for key, child in data.items()}
    if isinstance(data, list):
        return [_public_data(child) for child in data]
    return data if is_harmless(str(data)) else HIDDEN


def _public_json(text: str) -> str:
    try:
        data = json.loads(text)
        public = _public_data(data)
    except (ValueError, RecursionError):
        return HIDDEN
    return text if public == data else json.dumps(public)


def _public_value(flag: str, value: str, names: bool) -> str:
    if _TAKES_A_CHOICE.fullmatch(flag) and _CHOICE.fullmatch(value) and not value.endswith((".jinja", ".json")):
        return value
    if _TAKES_A_SIZE.fullmatch(flag) and _SIZE.fullmatch(value):
        return value
    if _TAKES_A_NAME.fullmatch(flag) and names and not value.lstrip().startswith("{"):
        return hide_in_addresses(value)
    return _public_json(value) if flag in _TAKES_JSON else hide_unless_harmless(value)


def public_flags(words: Iterable[str], *, names: bool = True) -> tuple[str, ...]:
    """One word for each word. Without `names`, paths and the names of models are hidden too."""
    shown, awaiting_value = [], ""
    for word in words:
        flag, equals, value = word.partition("=")
        if not _FLAG.fullmatch(flag):
            shown.append(_public_value(awaiting_value, word, names))
            awaiting_value = ""
        elif equals:
            shown.append(f"{flag}={_public_value(flag, value, names)}")
            awaiting_value = ""
        else:
            shown.append(flag)
            awaiting_value = flag
    return tuple(shown)


def _spellings(value: str) -> Iterator[str]:
    """A server may quote a value whole, or parse it and quote a part: a JSON string, or a URL's password."""
    unescaped = value
    with suppress(ValueError, RecursionError):
        unescaped = json.dumps(json.loads(value), ensure_ascii=False)
    for text in (value, *_PIECE.findall(_JSON_KEY.sub(" ", f"{value} {unescaped}"))):
        yield from (text, unquote(text), json.dumps(text)[1:-1], repr(text)[1:-1])


def hidden_texts(words: Iterable[str]) -> set[str]:
    """What to take out of the log of a server that was given these flags."""
    words, texts = list(words), set[str]()
    for word, shown in zip(words, public_flags(words), strict=True):
        if word != shown:
            flag, _, value = word.partition("=")
            spellings = _spellings(value if _FLAG.fullmatch(flag) else word)
            still_shown = _PIECE.findall(shown)
            texts |= {text for text in spellings if text not in still_shown and not is_harmless(text)}
    return texts
