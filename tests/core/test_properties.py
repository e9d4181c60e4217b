import json

from hypothesis import given
from hypothesis import strategies as st

from route_parity.apis.chat import limited
from route_parity.checks.prompt import diff
from route_parity.checks.prompt.conversation import faults
from route_parity.core import wire
from route_parity.core.case import Case
from route_parity.core.cell import Edit, apply_edits
from route_parity.core.report import Shard
from route_parity.requests import generated
from route_parity.runner.caseload import Caseload
from route_parity.runner.plan import share
from support import TOOL, ask

prompts = st.lists(st.sampled_from(["<|a|>", "<|b", " ", "\n", "\r\n", "word", "w", '"', "é", "🌊", "\u2028"])).map(
    "".join
)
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


@given(prompts, prompts)
def test_a_diff_applied_to_one_side_gives_the_other(old, new):
    edits = diff.edits(old, new)
    assert apply_edits(old, edits) == new
    assert bool(edits) == (old != new)


def test_a_diff_of_long_prompts_stays_local_or_becomes_one_edit():
    old = " ".join(f"w{n}" for n in range(150_000))
    at = old.index(" w70000 ") + 1
    new = "first " + old.replace(" w70000 ", " changed ") + " last"
    assert diff.edits(old, new) == (
        Edit(0, 0, "first "),
        Edit(at, at + 6, "changed"),
        Edit(len(old), len(old), " last"),
    )
    assert diff.edits(old, old.replace("w", "v")) == (Edit(0, len(old), old.replace("w", "v")),)


@given(json_texts)
def test_sending_a_request_keeps_its_key_order_and_numbers(value):
    request = f'{{"z": {value}, "messages": []}}'
    assert wire.dumps(limited(request, "m")) == request[:-1] + ', "model": "m", "max_tokens": 1}'


@given(st.integers(0, 80), st.integers(1, 40))
def test_shards_partition_the_matrix_evenly(engines, count):
    parts = [range(engines)[share(engines, Shard(index, count))] for index in range(1, count + 1)]
    assert [each for part in parts for each in part] == list(range(engines))
    assert max(map(len, parts)) - min(map(len, parts)) <= 1


def test_generated_requests_follow_their_seed_and_are_well_formed():
    first = generated.sample(25, 1)
    assert first == generated.sample(25, 1) != generated.sample(25, 2)
    tolerated = {"empty content", "no content", "one role twice", "ends with the assistant"}
    assert not {fault for body in first for fault in faults(body)} - tolerated


def test_a_request_carries_the_earlier_ones_that_a_cache_could_take_it_for():
    reordered = json.loads(json.dumps(TOOL, sort_keys=True))
    bodies = [
        ask(tools=[TOOL]),
        ask("Other?", tools=[reordered]),
        ask(tools=[TOOL], n=1),
        ask(tools=[reordered]),
    ]
    texts = [json.dumps(body) for body in bodies]
    load = Caseload(Case(str(n), text) for n, text in enumerate(texts))
    assert [case.after for case in load.at(range(4))] == [(), (), (), (texts[0], texts[2])]


def test_a_message_to_continue_does_not_tell_key_order_variants_apart():
    prefilled = ask(tools=[json.loads(json.dumps(TOOL, sort_keys=True))], continue_final_message=True)
    prefilled["messages"].append({"role": "assistant", "content": "At"})
    first, second = json.dumps(ask(tools=[TOOL])), json.dumps(prefilled)
    assert next(Caseload([Case("a", first), Case("b", second)]).at([1])).after == (first,)
