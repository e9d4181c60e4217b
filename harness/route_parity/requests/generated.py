"""Valid chat requests, generated."""

import json
from typing import Any

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from route_parity.core.wire import Body

_ODD_TEXT = (
    *("", " ", "\n", "\t", "\r\n", " padded ", "a\n\nb", "<b>&'\"</b>", "back\\slash", "{{ x }}", "null"),
    *(
        "<think>",
        "</think>",
        "<think>\nhm\n</think>\n\nyes",
        "<tool_response>x</tool_response>",
        "<|im_end|>",
    ),
    *("é", "e\u0301", "潮", "🌊", "\u2028", "\u00a0", "\x1b[0m"),
)
texts = st.one_of(
    st.sampled_from(["Hello.", "Which way?", "Two, please"]),
    st.sampled_from(_ODD_TEXT),
    st.text(st.characters(codec="utf-8"), max_size=12),
)
names = st.sampled_from(["tide", "b", "a_1", "get-time", "type", "name", "items", "description", "Zone"])
numbers = st.one_of(
    st.integers(-9, 99),
    st.sampled_from([2**53 + 1, 2**63, 2**64, -(2**63) - 1, 10**30]),
    st.floats(allow_nan=False, allow_infinity=False),
)
scalars = st.one_of(st.none(), st.booleans(), numbers, texts)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)


def _shuffled(required: dict[str, Any], optional: dict[str, Any]) -> st.SearchStrategy[Body]:
    """An object with these keys, in any order."""
    return st.fixed_dictionaries(required, optional=optional).flatmap(
        lambda body: st.permutations(list(body.items())).map(dict)
    )


def _object_schema(inner: st.SearchStrategy[Body]) -> st.SearchStrategy[Body]:
    return st.dictionaries(names, inner, max_size=3).flatmap(
        lambda properties: _shuffled(
            {"type": st.just("object"), "properties": st.just(properties)},
            {"required": st.permutations(list(properties)), "additionalProperties": st.booleans()},
        )
    )


_types = st.sampled_from(["string", "integer", "number", "boolean", "null"])
_annotations = {
    "description": texts,
    "default": values,
    "title": texts,
    "enum": st.lists(scalars, min_size=1, max_size=3),
}
schemas: st.SearchStrategy[Body] = st.recursive(
    _shuffled(
        {"type": _types | st.lists(_types, min_size=1, max_size=2, unique=True)},
        {**_annotations, "minimum": numbers, "format": st.just("date"), "nullable": st.booleans()},
    ),
    lambda inner: st.one_of(
        _object_schema(inner),
        _shuffled({"type": st.just("array"), "items": inner}, _annotations),
        _shuffled({"anyOf": st.lists(inner, min_size=1, max_size=2)}, _annotations),
    ),
    max_leaves=3,
)


def _tool(name: str) -> st.SearchStrategy[Body]:
    optional = {
        "description": texts,
        "parameters": _object_schema(schemas),
        "strict": st.booleans() | st.none(),
    }
    return _shuffled({"type": st.just("function"), "function": _shuffled({"name": st.just(name)}, optional)}, {})


contents = texts | st.lists(st.builds(lambda text: {"type": "text", "text": text}, texts), min_size=1, max_size=3)
_arguments = st.builds(
    lambda value, ascii_only, indent: json.dumps(value, ensure_ascii=ascii_only, indent=indent),
    st.dictionaries(names, values, max_size=3),
    st.booleans(),
    st.sampled_from([None, 1]),
)
_reasoning = {"reasoning_content": texts | st.none(), "reasoning": texts, "name": names}


def _said(role: str) -> st.SearchStrategy[Body]:
    return _shuffled(
        {"role": st.just(role), "content": contents}, _reasoning if role == "assistant" else {"name": names}
    )


@st.composite
def _exchange(draw: st.DrawFn, tools: list[str], first_id: int) -> list[Body]:
    ids = [f"call{first_id + index:05}" for index in range(draw(st.integers(1, 2)))]
    function = _shuffled({"name": st.sampled_from(tools or ["tide"]), "arguments": _arguments}, {})
    calls = [
        draw(_shuffled({"id": st.just(each), "type": st.just("function"), "function": function}, {})) for each in ids
    ]
    asking = _shuffled(
        {"role": st.just("assistant"), "tool_calls": st.just(calls)},
        {"content": st.none() | contents, **_reasoning},
    )
    results = [
        draw(_shuffled({"role": st.just("tool"), "tool_call_id": st.just(each), "content": contents}, {"name": names}))
        for each in draw(st.permutations(ids))
    ]
    return [draw(asking), *results]


@st.composite
def requests(draw: st.DrawFn) -> Body:
    tools = draw(st.lists(names, max_size=3, unique=True))
    messages = [draw(_said(role)) for role in draw(st.lists(st.sampled_from(["system", "developer"]), max_size=1))]
    messages.append(draw(_said("user")))
    for step in draw(
        st.lists(st.sampled_from(["exchange", "exchange", "reply", "reply", "system", "user"]), max_size=4)
    ):
        if step == "exchange":
            messages += draw(_exchange(tools, len(messages)))
        else:
            roles = ["assistant", "user"] if step == "reply" else [step]
            messages += [draw(_said(role)) for role in roles]
    switches = st.sampled_from(["enable_thinking", "thinking", "preserve_thinking", "clear_thinking"])
    controls: dict[str, Any] = {
        "chat_template_kwargs": st.dictionaries(switches, st.booleans(), max_size=2),
        "reasoning_effort": st.sampled_from(["none", "low", "medium", "high"]),
        "response_format": st.sampled_from([{"type": "text"}, {"type": "json_object"}]),
    }
    body: Body = {"messages": messages}
    if tools:
        body["tools"] = [draw(_tool(name)) for name in tools]
        named = st.sampled_from(tools).map(lambda name: {"type": "function", "function": {"name": name}})
        controls |= {
            "tool_choice": st.sampled_from(["auto", "none", "required"]) | named,
            "parallel_tool_calls": st.booleans(),
        }
    if draw(st.integers(0, 4)) == 4:
        messages.append(draw(_said("assistant")))
        body["continue_final_message"] = draw(st.booleans())
    chosen = draw(st.lists(st.sampled_from(list(controls)), max_size=2, unique=True))
    return body | {name: draw(controls[name]) for name in chosen}


def sample(count: int, random_seed: int) -> list[Body]:
    """The same requests for the same seed."""
    drawn: list[Body] = []

    @seed(random_seed)
    @settings(
        max_examples=count,
        phases=[Phase.generate],
        database=None,
        derandomize=False,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(requests())
    def collect(body: Body) -> None:
        drawn.append(body)

    collect()
    return drawn
