"""Replacing a user's words with neutral ones, so that a request can be shared."""

from collections.abc import Iterator, Mapping
from typing import Any

from route_parity.core.wire import Number

# The chat API's and JSON Schema's own words. Any other key or string is the user's.
_VOCABULARY = frozenset(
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


def private_values(value: Any) -> Iterator[str | int | Number]:
    """Keys, strings and numbers that could say something about the user, with repeats."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from private_values(key)
            yield from private_values(child)
    elif isinstance(value, list):
        for child in value:
            yield from private_values(child)
    elif isinstance(value, str):
        yield from [value] * (value not in _VOCABULARY)
    elif isinstance(value, Number) or (type(value) is int and value not in (0, 1)):
        yield value


def neutral_words(values: list[Any]) -> dict[Any, Any]:
    """Distinct words that sort as the originals do, since some drift is a sorting of keys."""
    strings = sorted(each for each in values if isinstance(each, str))
    width = len(str(len(strings)))
    # Mistral's templates take only call ids of nine letters and digits.
    words = {each: f"text{index:0{5 if len(each) == 9 else width}}" for index, each in enumerate(strings, start=1)}
    return words | {each: 1 for each in values if not isinstance(each, str)}


def masked(text: str) -> str:
    """The same shape with other letters and digits, for drift that needs a text's punctuation or length."""
    return "".join(
        "1" if each.isdigit() else ("x" if each.isascii() else "é") if each.isalpha() else each for each in text
    )


def replaced(value: Any, words: Mapping[Any, Any]) -> Any:
    if isinstance(value, dict):
        return type(value)((words.get(key, key), replaced(child, words)) for key, child in value.items())
    if isinstance(value, list):
        return [replaced(child, words) for child in value]
    return value if isinstance(value, bool) or value is None else words.get(value, value)
