import json

import pytest

from route_parity.engines.sie.gateway import Rejection, work_parameters
from support import TOOL, ask

NAME = {"type": "string"}


def through(**fields):
    return work_parameters(json.dumps(ask(max_tokens=1, **fields)))


def inlined(schema):
    return through(response_format={"type": "json_schema", "json_schema": {"schema": schema}})["grammar"]["value"]


def test_tools_pass_as_they_were_written():
    tool = {"function": {"x": 1, "name": "tide", "parameters": {"$ref": "#/$defs/a"}}, "type": "function"}
    assert json.dumps(through(tools=[tool])["tools"]) == json.dumps([tool])


def test_only_integers_beyond_64_bits_become_floats():
    assert repr(through(tools=[[2**64 - 1, 2**64]])["tools"]) == repr([[2**64 - 1, float(2**64)]])


def test_references_are_inlined_where_they_are_keywords():
    schema = {
        "$defs": {"a/b": NAME},
        "properties": {
            "plain": {"$ref": "#/$defs/a~1b"},
            "$defs": {"$ref": "#/$defs/a~1b", "title": "T"},
            "$ref": {"const": {"$ref": "data"}},
        },
    }
    assert inlined(schema) == {
        "properties": {
            "plain": NAME,
            "$defs": {"allOf": [NAME, {"title": "T"}]},
            "$ref": {"const": {"$ref": "data"}},
        }
    }


def doubling(levels):
    definitions = {str(level): {"allOf": [{"$ref": f"#/$defs/{level + 1}"}] * 2} for level in range(levels)}
    return {"$ref": "#/$defs/0", "$defs": definitions | {str(levels): NAME}}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"items": {"$ref": "#"}}, "recursive"),
        ({"$ref": "#/$defs/none"}, "points to nothing"),
        ({"$ref": "other.json"}, "not a pointer"),
        ({"$ref": ["#/a"]}, "not a pointer"),
        (doubling(40), "too large"),
    ],
)
def test_a_reference_that_cannot_be_inlined_is_rejected(schema, message):
    with pytest.raises(Rejection, match=message):
        inlined(schema)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"tools": []}, "empty"),
        ({"tool_choice": "auto"}, "needs tools"),
        ({"tools": [TOOL], "tool_choice": "any"}, "not auto"),
        ({"tools": [TOOL], "tool_choice": "required", "response_format": {"type": "json_object"}}, "forced"),
        ({"response_format": {"type": "json_schema"}}, "with a schema"),
        ({"reasoning_effort": "low"}, "not supported"),
        ({"user": "\ud83d"}, "surrogate"),
        ({"messages": [{"role": "assistant", "tool_calls": [{"function": {"arguments": {}}}]}]}, "not a string"),
    ],
)
def test_rejections(fields, message):
    with pytest.raises(Rejection, match=message):
        through(**fields)
