"""Causes in the template engine and the tokenizer, which no part of the request is to blame for."""

import unicodedata
from collections.abc import Callable
from typing import Any

from jinja2 import Undefined

from route_parity.checks.prompt.causes.registry import IN_THE_ROUTE, Paths, cause
from route_parity.core.template_input import TemplateInput

_LIKE_TRANSFORMERS = "Set the route's Jinja engine up as transformers does."
# transformers raises on a template kwarg with one of these names. Rendering in another Jinja dialect does not, so any
# change of dialect would wrongly seem to be why a route serves such a request.
_RESERVED = {"conversation", "tools", "tokenize", "add_generation_prompt", "continue_final_message"}


def _dialect(template_input: TemplateInput, **departures: Any) -> Paths:
    if not template_input.continue_final_message and _RESERVED.isdisjoint(template_input.variables):
        template_input.dialect |= departures
        yield "$"


def _finish(template_input: TemplateInput, step: Callable[[str], str]) -> Paths:
    template_input.finish.append(step)
    yield "$"


@cause("json-compacted", "JSON in the prompt has no spaces after `,` and `:`.", _LIKE_TRANSFORMERS)
def json_compacted(template_input: TemplateInput) -> Paths:
    return _dialect(template_input, separators=(",", ":"))


@cause("json-ascii-escaped", "JSON in the prompt spells non-ASCII characters as `\\uXXXX`.", _LIKE_TRANSFORMERS)
def json_ascii_escaped(template_input: TemplateInput) -> Paths:
    return _dialect(template_input, ensure_ascii=True)


@cause(
    "json-html-escaped",
    "JSON in the prompt escapes `<`, `>` and `&`, and in one form `'` too.",
    _LIKE_TRANSFORMERS,
    {"<>&'": "<>&'", "<>&": "<>&"},
)
def json_html_escaped(template_input: TemplateInput, characters: str) -> Paths:
    return _dialect(template_input, escaped=characters)


@cause(
    "scalars-lowercased",
    "`True` and `False` print in lower case, and `None` as `none` or `null`.",
    _LIKE_TRANSFORMERS,
    {"None as none": "none", "None as null": "null"},
)
def scalars_lowercased(template_input: TemplateInput, null: str) -> Paths:
    return _dialect(template_input, null=null)


@cause(
    "block-whitespace-kept",
    "The template runs without `trim_blocks` and `lstrip_blocks`.",
    _LIKE_TRANSFORMERS,
)
def block_whitespace_kept(template_input: TemplateInput) -> Paths:
    return _dialect(template_input, keep_block_whitespace=True)


@cause("template-newlines-lost", "The template's own line breaks are lost when it is loaded.", IN_THE_ROUTE)
def template_newlines_lost(template_input: TemplateInput) -> Paths:
    return _dialect(template_input, lose_newlines=True)


@cause("clock-missing", "The template has no `strftime_now`, and prints its built-in date.", _LIKE_TRANSFORMERS)
def clock_missing(template_input: TemplateInput) -> Paths:
    template_input.variables["strftime_now"] = Undefined()
    yield "$"


@cause(
    "special-tokens-missing",
    "The template's `bos_token` and `eos_token` print as nothing.",
    _LIKE_TRANSFORMERS,
)
def special_tokens_missing(template_input: TemplateInput) -> Paths:
    template_input.variables |= {"bos_token": "", "eos_token": ""}
    yield "$"


@cause(
    "unicode-normalized",
    "The prompt is normalized to NFC or NFKC before it is tokenized.",
    "Send text that is already in that normal form.",
    {"NFC": "NFC", "NFKC": "NFKC"},
)
def unicode_normalized(template_input: TemplateInput, form: Any) -> Paths:
    return _finish(template_input, lambda prompt: unicodedata.normalize(form, prompt))


@cause("spaces-lost", "The tokenizer drops spaces.", "Load the tokenizer with its own pre-tokenizer.")
def spaces_lost(template_input: TemplateInput) -> Paths:
    return _finish(template_input, lambda prompt: prompt.replace(" ", ""))


@cause(
    "double-bos",
    "The tokenizer adds a BOS token of its own before what the template wrote.",
    "Have the route encode rendered prompts with `add_special_tokens=False`.",
)
def double_bos(template_input: TemplateInput) -> Paths:
    if template_input.bos:
        yield from _finish(template_input, lambda prompt: f"{template_input.bos}{prompt}")
