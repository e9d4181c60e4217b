"""Outlines and general messages: the same for like requests, and free of their text."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from route_parity.checks.prompt import complaints
from route_parity.checks.prompt.outline import Outliner
from route_parity.core.cell import Output
from route_parity.core.reading import Outcome
from route_parity.gate.departures import departures
from support import TOOL, ask

OUTLINER = Outliner("Your tools:\\n{{ tools }} <|start|>{{ role }}", ["<|start|>", "<|end|>"])


def test_an_outline_labels_what_the_request_put_in_and_keeps_the_templates_own():
    request = json.dumps(ask(' Say "ahoy". ', tools=[TOOL]))
    prompt = f'Your tools:\n{json.dumps(TOOL)}\nToday: 3 May<|start|>user\nSay "ahoy".<|end|>'
    assert OUTLINER.outline(prompt, request, ["3 May"]) == (
        'Your tools:\n{"type": "function", "function": {"name": "«name»", "description": "«description»", '
        '"parameters": «parameters»}}\n«…»: «date»<|start|>user\n«user»<|end|>'
    )


@given(
    st.text('qzжé潮7 \n."\\', min_size=1, max_size=30),
    st.sampled_from([str, str.upper, json.dumps, repr, lambda text: text[2:], lambda text: text[::-1]]),
)
def test_an_outline_holds_no_letter_of_the_users_however_a_template_spells_them(text, spell):
    outline = OUTLINER.outline(f"<|start|>user\n{spell(text)}<|end|>", json.dumps(ask(text)))
    assert not set(outline.lower()) & set("qzжé潮7")


@pytest.mark.parametrize(
    ("message", "general"),
    [
        ("HTTP 400: Tool '{0}' not found in tools list.", "HTTP 400: Tool '…' not found in tools list."),
        ("HTTP 400: Unknown role: {0}", "HTTP 400: Unknown role: …"),
        ("HTTP 422: No. The input was {1} and so on", "HTTP 422: No. The input was … and so on"),
        ("HTTP 400: bad [input_value='{1}', input_type=str]", "HTTP 400: bad ["),
        ("HTTP 400: The message must be valid at line {2}.", "HTTP 400: The message must be valid at line …."),
        ("HTTP 400: Invalid request (id: gw-{0})", "HTTP 400: Invalid request (id: …)"),
        ("HTTP 400: At most 16 tools.", "HTTP 400: At most 16 tools."),
        ("HTTP 500: See /srv/{0}/app.py, id req_{2}a8Bc91Xy7Zk3Lm0Q", "HTTP 500: See …, id …"),
        (
            "HTTP 400: {2} validation errors: {{'type': 'missing', 'loc': ('body', 'tools', {2}, 'function'), "
            "'msg': 'Field required', 'input': {{'name': '{0}'}}}}",
            "HTTP 400: missing at tools.function: Field required",
        ),
    ],
)
def test_one_refusal_of_two_requests_has_one_general_message(message, general):
    for word, passage, number in (("anchor", "drop it in the bay", 3), ("body", "The message must go out", 41)):
        request = json.dumps(ask(passage, user=word))
        assert complaints.general(message.format(word, passage, number), request) == general


@pytest.mark.parametrize(
    "message",
    [
        "HTTP 400: 'Wolfgang\\nZimmermann' is not of type 'array'",
        "HTTP 400: Tool 'O'Zimmermann' not found",
        "HTTP 400: WOLFGANG ZIMMERMANN is blocked",
        "HTTP 400: Budget exceeded for team Zanzibar, owner zimmermann@example.com, key ending in zq8Xw3",
    ],
)
def test_a_general_message_keeps_only_the_words_of_errors(message):
    general = complaints.general(message, json.dumps(ask("Wolfgang\nZimmermann"))).lower()
    assert [word for word in ("wolf", "zimmer", "zanzibar", "zq8") if word in general] == []


def test_messages_that_differ_only_in_hidden_words_are_told_apart():
    one, other = (complaints.general(f"HTTP 400: {word} is down", json.dumps(ask())) for word in ("Redis", "Kafka"))
    assert one != other and one.startswith("HTTP 400: … is down #")


@pytest.mark.parametrize(
    "message",
    [
        "HTTP 500: Internal server error: 'tools'",
        "HTTP 500: Internal server error: render() got multiple values for keyword argument 'tools'",
        "HTTP 400: render() got multiple values for keyword argument 'tools'",
    ],
)
def test_a_repeated_keyword_is_one_refusal_on_every_python_but_only_where_the_request_repeats_it(message):
    repeating = json.dumps(ask(chat_template_kwargs={"tools": []}))
    assert complaints.stable(message, repeating) == "HTTP 400: the template gets the keyword 'tools' twice"
    assert complaints.stable(message, json.dumps(ask(tools=[TOOL]))) == message


def keys(old, new):
    return {each.key for each in departures(Output(Outcome.SERVED, "a", 1, old), Output(Outcome.SERVED, "b", 1, new))}


def test_an_edit_has_one_key_wherever_it_is_and_neighbours_stay_apart():
    system, user = "<|start|>system\n«system»<|end|>\n", "<|start|>user\n«user»<|end|>\n"
    assert keys(system + user, user) == keys(user + system + user, user + user) != keys(system + user, system)
    assert len(keys(user, user.replace("user\n", "human\n").replace("<|end|>", " <|end|>"))) == 2
    assert keys("a «parameters»}", 'a {"type":"object"}}') == keys("b «parameters»}", 'b {"items":{}}}')
