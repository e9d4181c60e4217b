import json

from hypothesis import given
from hypothesis import strategies as st

from route_parity.apis.chat import limited
from route_parity.core import wire

numbers = st.from_regex(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]{1,4})?([eE][-+]?[0-9]{1,3})?", fullmatch=True)
strings = st.text(max_size=4).map(lambda text: json.dumps(text, ensure_ascii=False))
json_texts = st.recursive(
    numbers | strings,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(strings, inner, max_size=3).map(
            lambda pairs: "{" + ", ".join(map(": ".join, pairs.items())) + "}"
        )
    ),
    max_leaves=8,
)


@given(json_texts)
def test_sending_a_request_keeps_its_key_order_and_numbers(value):
    request = f'{{"z": {value}, "messages": []}}'
    assert wire.dumps(limited(request, "m")) == request[:-1] + ', "model": "m", "max_tokens": 1}'
