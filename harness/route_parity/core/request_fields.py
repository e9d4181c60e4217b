"""Which top-level fields of a request belong to it, and which only carried it or may hold a credential."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from route_parity.core import wire
from route_parity.core.cell import Cell
from route_parity.core.secrets import hide_in_urls, hide_unless_harmless, is_harmless, map_strings, scrub
from route_parity.core.wire import Body

# The fields with text in them that OpenAI, SGLang, vLLM and other servers read for a prompt or its sampling.
_KNOWN = frozenset(
    """
    model messages system instructions prompt suffix input_ids documents prediction
    tools tool_choice parallel_tool_calls functions function_call web_search_options
    response_format regex ebnf grammar json_schema structured_outputs structural_tag
    guided_json guided_regex guided_choice guided_grammar guided_decoding_backend guided_whitespace_pattern
    reasoning reasoning_effort reasoning_format thinking think enable_thinking verbosity task
    chat_template chat_template_kwargs chat_template_args add_generation_prompt continue_final_message
    modalities audio images_config video_config mm_processor_kwargs doc_split_options
    stream stream_options stop stop_regex stop_token_ids bad_words logit_bias seed sampling_logprobs_mode
    lora_path lora_adapter custom_logit_processor custom_params service_tier
    user safety_identifier prompt_cache_key prompt_cache_retention routing_key extra_key
    """.split()  # noqa: SIM905
)
# What SDKs and gateways take beside a request, to say where it goes and as whom.
_TRANSPORT = re.compile(
    r"(extra|default)_query|api_(base|version|type)|base_url|organization|project|(request_|stream_)?timeout"
    r"|(max|num)_retries|(http_)?client|custom_llm_provider|deployment_id|(aws|azure|vertex|litellm)_.*"
    r"|proxy_server_request|secret_fields|user_config|model_list|(\w+_)?fallbacks|watermark"
)
# Replayed from a log, they would collide with another request, join its session or overtake real traffic.
_OF_THE_ORIGINAL = re.compile(r"rid|priority|session_(id|params)|bootstrap_(host|port|room)")
_CREDENTIAL = re.compile(
    r".*(key|token|secret|password|passwd|credentials?|auth|authorization|headers?|cookies?)", re.IGNORECASE
)
# An SDK moves the fields in it to the top level.
_EXTRA_BODY = "extra_body"


def _is_transport(name: str, value: Any) -> bool:
    if name in _KNOWN:
        return False
    if _TRANSPORT.fullmatch(name) or _OF_THE_ORIGINAL.fullmatch(name):
        return True
    # A switch such as `add_bos_token` only sounds like a credential.
    return bool(_CREDENTIAL.fullmatch(name)) and not isinstance(value, bool)


def _without_credentials(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_credentials(child) for child in value]
    if not isinstance(value, dict):
        return hide_in_urls(value) if isinstance(value, str) else value
    return {
        key: map_strings(hide_unless_harmless, child)
        if _CREDENTIAL.fullmatch(str(key))
        else _without_credentials(child)
        for key, child in value.items()
    }


def _with_unknown_fields(change: Callable[[Any], Any], body: Body) -> Body:
    def changed(name: str, value: Any) -> Any:
        if name == _EXTRA_BODY and isinstance(value, dict):
            return _with_unknown_fields(change, value)
        return value if name in _KNOWN else change(value)

    return {name: changed(name, value) for name, value in body.items()}


def without_transport(body: Body) -> Body:
    """Less the fields that carry a request and are no part of it, such as `api_key` and `extra_headers`."""
    kept = {name: value for name, value in body.items() if not _is_transport(str(name), value)}
    if isinstance(kept.get(_EXTRA_BODY), dict):
        kept[_EXTRA_BODY] = without_transport(kept[_EXTRA_BODY])
    return kept


def as_replayed(body: Body) -> Body:
    """A logged request without its transport fields, and without the credentials inside fields such as `metadata`."""
    replayed = _with_unknown_fields(_without_credentials, without_transport(body))
    if isinstance(replayed.get("tools"), list):
        # An MCP tool is given by its address and its keys.
        replayed["tools"] = [
            _without_credentials(tool) if isinstance(tool, dict) and tool.get("type") == "mcp" else tool
            for tool in replayed["tools"]
        ]
    if "model" in replayed:
        replayed["model"] = map_strings(hide_in_urls, replayed["model"])
    return replayed


def as_shown(cell: Cell) -> Cell:
    """A field that no server is known to read keeps its place and its shape in a report, but not its text."""
    if cell.evidence is None:
        return cell
    hidden: set[str] = set()

    def hide(text: str) -> str:
        if not is_harmless(text):
            hidden.add(text)
        return hide_unless_harmless(text)

    def shown(request: str) -> str:
        body = wire.loads(request)
        public = _with_unknown_fields(partial(map_strings, hide), body)
        return request if public == body else wire.dumps(public)

    request, *after = map(shown, (cell.evidence.request, *cell.evidence.after))
    # A server may quote the whole body that it refuses. Short texts would also match its own words.
    long = [each for each in hidden if len(each) >= 8]
    first, second = (each and scrub(each, long) for each in cell.evidence.refusals)
    return replace(cell, evidence=replace(cell.evidence, request=request, after=tuple(after), refusals=(first, second)))
