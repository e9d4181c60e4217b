"""Words that say nothing about whoever sent a request."""

API_WORDS = frozenset(
    """
    model messages role content name tools tool_calls tool_call_id tool_choice function arguments id index type
    description parameters strict defer_loading text reasoning reasoning_content thinking reasoning_effort effort
    chat_template_kwargs enable_thinking preserve_thinking clear_thinking continue_final_message
    add_generation_prompt response_format json_schema json_object schema stream stream_options include_usage
    parallel_tool_calls stop logprobs top_logprobs n system developer user assistant tool auto none required
    minimal low medium high xhigh max enabled disabled input_text output_text refusal image_url url
    properties items prefixItems additionalProperties patternProperties enum const default examples title format
    pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems
    uniqueItems anyOf oneOf allOf not if then else nullable $ref $defs $schema definitions
    object array string integer number boolean null {}
    """.split()  # noqa: SIM905
) | {""}
"""The chat API's and JSON Schema's own. Any other key or string is the user's."""
