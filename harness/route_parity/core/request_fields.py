"""Which top-level fields of a request belong to it, and which only carried it or may hold a credential."""

import re
from typing import Any

from route_parity.core.secrets import hide_in_urls, hide_unless_harmless, map_strings
from route_parity.core.wire import Body

# The fields with text in them that OpenAI, SGLang, vLLM and other servers read for a prompt or its sampling.
_KNOWN = frozenset(
    """
    messages system instructions prompt suffix input_ids documents prediction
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


def without_transport(body: Body) -> Body:
    """Less the fields that carry a request and are no part of it, such as `api_key` and `extra_headers`."""
    kept = {name: value for name, value in body.items() if not _is_transport(str(name), value)}
    if isinstance(kept.get(_EXTRA_BODY), dict):
        kept[_EXTRA_BODY] = without_transport(kept[_EXTRA_BODY])
    return kept


def with_unknown_text_hidden(body: Body) -> Body:
    """A field that no server is known to read keeps its place and its shape, but not its text."""

    def public(name: str, value: Any) -> Any:
        if name in _KNOWN:
            return value
        if name == _EXTRA_BODY and isinstance(value, dict):
            return with_unknown_text_hidden(value)
        return map_strings(hide_in_urls if name == "model" else hide_unless_harmless, value)

    return {name: public(name, value) for name, value in body.items()}
