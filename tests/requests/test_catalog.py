import json
import re
from collections import defaultdict
from contextlib import suppress

import pytest

from route_parity.core import wire
from route_parity.core.case import Case
from route_parity.core.errors import InputError
from route_parity.requests.catalog import case_file_text, load_cases
from route_parity.system.places import BUILTIN_CASES
from support import ROOT


@pytest.fixture
def load(tmp_path):
    def load(text, name="mine.yaml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return load_cases([tmp_path / name])

    return load


@pytest.fixture(scope="module")
def builtin():
    return {case.id: case for case in load_cases([BUILTIN_CASES])}


def with_value(value, define="{}"):
    return f"define: {define}\ncases:\n  a:\n    request:\n      messages: {value}\n"


def test_axes_multiply_and_reach_into_definitions(load):
    cases = load("""
define:
  top: 9
  sampling: {temperature: $heat, top_k: $top}
  body: {messages: [], <<: $sampling}
cases:
  usual:
    define: {heat: 0.50}
    request: $body
  varied:
    axes:
      heat: [1.0, $absent]
      top: {few: 2, many: [50]}
    request: $body
""")
    assert {case.id: case.request for case in cases} == {
        "mine/usual": '{"messages": [], "temperature": 0.50, "top_k": 9}',
        "mine/varied/1.0/few": '{"messages": [], "temperature": 1.0, "top_k": 2}',
        "mine/varied/1.0/many": '{"messages": [], "temperature": 1.0, "top_k": [50]}',
        "mine/varied/absent/few": '{"messages": [], "top_k": 2}',
        "mine/varied/absent/many": '{"messages": [], "top_k": [50]}',
    }


def test_a_new_value_or_case_renames_nothing(load):
    entry = "  a: {axes: {v: [%s]}, request: {messages: [$v]}}\n"
    before = load("cases:\n" + entry % "x")
    after = load("cases:\n  new: {request: {messages: []}}\n" + entry % "w, x, y")
    assert before == [after[2]] == [Case("mine/a/x", '{"messages": ["x"]}')]


def test_a_sequence_keeps_its_order(load):
    text = "cases:\n  a/b:\n    after: [{messages: [1]}, {messages: [2]}]\n    request: {messages: [3]}"
    assert load(text) == [Case("mine/a/b", '{"messages": [3]}', ('{"messages": [1]}', '{"messages": [2]}'))]


@pytest.mark.parametrize(
    ("value", "spelled"),
    [
        ("[0, ...$pair, $pair, $absent, ...$absent]", "[0, 1.0, 2, [1.0, 2]]"),
        ("['$pair', $5, costs $pair, {$ref: x}]", '["$pair", "$5", "costs $pair", {"$ref": "x"}]'),
        ('!text "$id: ${word}s, $pair$absent, $$5"', '"mine/a: tides, [1.0, 2], $5"'),
        ("!to-json {z: $pair, a: å}", r'"{\"z\": [1.0, 2], \"a\": \"å\"}"'),
        ("[!to-json $pair, !to-json '$pair']", r'["[1.0, 2]", "\"$pair\""]'),
        (r"""!from-json '{"z": 1E2, "a": "$pair \ud83c\udf0a"}'""", '{"z": 1E2, "a": "$pair 🌊"}'),
        ('!repeat {times: 3, text: "$word $n."}', '"tide 1.tide 2.tide 3."'),
        (
            "!repeat {times: 2, items: [$n, !repeat {times: $n, items: [$n]}, $n]}",
            "[1, [1], 1, 2, [1, 2], 2]",
        ),
    ],
)
def test_names_and_tags(load, value, spelled):
    [case] = load(with_value(value, "{pair: [1.0, 2], word: tide}"))
    assert case.request == f'{{"messages": {spelled}}}'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# empty", ": no cases"),
        ("case: {}", ":1: unknown key 'case'; did you mean 'cases'"),
        ("cases:\n  a:\n    axes: {}", ":3: a: `request` is missing"),
        ("cases:\n  a:\n    request: {prompt: x}", ":3: mine/a: not a chat request"),
        ("cases:\n  a b: {request: {messages: []}}", ":2: 'a b' cannot be part of an id"),
        ("cases:\n  ../a: {request: {messages: []}}", ":2: '..' cannot be part of an id"),
        (
            "cases:\n  a:\n    after: {messages: []}\n    request: {messages: []}",
            ":3: after: expected a list",
        ),
        (
            "cases:\n  a:\n    axes: {v: [1]}\n    request: {messages: [v]}",
            ":3: the axis 'v' changes nothing",
        ),
        ("cases:\n  a:\n    axes: {v: []}\n    request: {messages: $v}", ":3: an axis needs at least one"),
        ("cases:\n  a:\n    axes: {v: [[]]}\n    request: {messages: $v}", ":3: these values need labels"),
        ("cases:\n  a:\n    axes: {v: [1, '1']}\n    request: {messages: $v}", ":3: .* the same label"),
        (with_value("$usr", "{user: x}"), r":5: unknown name '\$usr'; did you mean '\$user'"),
        (with_value("[]", "{my-user: x}"), ":1: 'my-user' cannot be a name"),
        (with_value("$x", "{x: [$y], y: $x}"), r":4: a: a \$name refers to itself"),
        (with_value("[...$x]", "{x: 1}"), ":5: expected a list"),
        (with_value("...$x", "{x: []}"), ":5: .* must be an item of a list"),
        (with_value("!text costs $5"), r":5: .*write \$\$"),
        (with_value("!tojson {}"), ":5: unknown tag '!tojson'; did you mean '!to-json'"),
        (with_value("!from-json '{'"), ":5: !from-json: Expecting"),
        (with_value("!repeat {times: 2}"), ":5: !repeat takes"),
        (with_value("!repeat {times: two, text: x}"), ":5: times: expected a whole number"),
        (with_value('"a \u2028 b"'), r":5: invisible line separator; write it as \\u2028"),
    ],
)
def test_a_bad_file_names_the_line_and_cause(load, text, message):
    with pytest.raises(InputError, match=f"mine.yaml{message}"):
        load(text)


def tower(level, height=60):
    names = ", ".join(f"a{n}: {level.replace('@', f'$a{n - 1}')}" for n in range(1, height + 1))
    return with_value(f"$a{height}", f"{{a0: {{k: v}}, {names}}}")


MANY_AXES = ", ".join(f"v{n}: [a, b, c]" for n in range(50))
TOO_LARGE = {
    "axes": (f"cases:\n  a: {{axes: {{{MANY_AXES}}}, request: {{messages: []}}}}", "20,000 cases"),
    "names": (tower("[@, @]"), "1,000,000 values"),
    "spreads": (tower("[[@], ...$absent, [@]]"), "1,000,000 values"),
    "text": (tower('!text "@@"'), "1,000,000 values"),
    "escapes": (tower("!to-json @"), "1,000,000 values"),
    "repeat": (with_value("!repeat {times: 1000000000000, text: ''}"), "1,000,000 values"),
    "bytes": (with_value(f"!repeat {{times: 2000, text: {'x' * 10_000}}}"), "larger than 16 MiB"),
    "depth": (tower("[[@]]"), "more than 100 levels"),
}


@pytest.mark.parametrize("kind", TOO_LARGE)
def test_input_past_a_limit_is_refused(load, kind):
    text, message = TOO_LARGE[kind]
    with pytest.raises(InputError, match=message):
        load(text)


def test_folders_are_read_in_order_and_each_file_once(tmp_path):
    for name in ["b.yml", "a/my copy (1).YAML", "a/.swap.yaml", "notes.txt"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(with_value("[]"))
    assert [case.id for case in load_cases([tmp_path, tmp_path / "b.yml"])] == ["my-copy-1/a", "b/a"]


def test_a_repeated_id_names_both_places(tmp_path):
    (tmp_path / "x.yaml").write_text(with_value("[]"))
    (tmp_path / "x.yml").write_text("\n" + with_value("[]"))
    with pytest.raises(InputError, match=r"x\.yml:5: the id x/a is also made at .*x\.yaml:4"):
        load_cases([tmp_path])


def test_a_path_with_no_cases_is_an_error(tmp_path):
    with pytest.raises(InputError, match=r"holds no \.yaml"):
        load_cases([tmp_path])
    with pytest.raises(InputError, match=r"gone\.yaml: No such file"):
        load_cases([tmp_path / "gone.yaml"])


def test_a_written_case_loads_back(load):
    request = '{"z": 1.50, "messages": ["$id", "...$x", "!text", "no", "\u2028"], "<<": {"$ref": -0}}'
    text = case_file_text("found/odd one", wire.loads(request), "Two lines,\rone with \x00.\ncases: []")
    assert load(text) == [Case("mine/found/odd-one", request)]
    assert text.startswith("# Two lines,\n# one with \\x00.\n# cases: []\n")


def test_every_built_in_request_can_be_written_and_loaded_back(load, builtin):
    for case in builtin.values():
        assert load(case_file_text("a", wire.loads(case.request), ""))[0].request == case.request, case.id


def test_the_examples_in_the_manual_make_the_ids_that_it_lists(load):
    manual = (ROOT / "docs/cases.md").read_text(encoding="utf-8")
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    made = {case.id for example in examples for case in load(example, "shop.yaml")}
    assert made == set(re.findall(r"`(shop/[\w./-]+)`", manual)) != set()


def test_the_cases_that_the_docs_name(builtin):
    assert len(builtin) >= 250
    assert [message["role"] for message in json.loads(builtin["basic/plain"].request)["messages"]] == ["user"]
    assert json.loads(builtin["roles/developer-first"].request)["messages"][0]["role"] == "developer"
    one = json.loads(builtin["tools/one"].request)
    assert list(one) == ["messages", "tools"]
    assert [list(tool["function"]) for tool in one["tools"]] == [["name", "description", "parameters"]]


def test_built_in_cases_differ_and_leave_the_model_and_limits_to_the_run(builtin):
    assert len({(case.after, case.request) for case in builtin.values()}) == len(builtin)
    for case in builtin.values():
        for request in (*case.after, case.request):
            assert not {"model", "max_tokens", "max_completion_tokens"} & set(json.loads(request)), case.id


def test_built_in_media_is_inline(builtin):
    urls = [url for case in builtin.values() for url in re.findall(r'url": "([^"]*)', case.request)]
    assert {url.split(":")[0] for url in urls} == {"data"}


def objects_in(value):
    """Every object, those inside an `arguments` string included."""
    if isinstance(value, dict):
        yield value
        if isinstance(value.get("arguments"), str):
            with suppress(ValueError):
                yield from objects_in(json.loads(value["arguments"]))
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from objects_in(child)


def reordered(requests):
    """The owners of requests that ask the same thing and hold one object in two key orders.

    This is wider than SGLang 0.5.20's cache key, which is taken after it has dropped fields and tools.
    """
    orders = defaultdict(lambda: defaultdict(set))
    for owner, request in requests:
        body = json.loads(request)
        asked = json.dumps([m.get("content") for m in body["messages"] if m.get("role") == "user"])
        for found in objects_in(body):
            orders[asked, json.dumps(found, sort_keys=True)][tuple(found)].add(owner)
    return {frozenset().union(*owners.values()) for owners in orders.values() if len(owners) > 1}


def test_only_the_cache_sequences_meet_a_reordered_request_and_only_their_own(builtin):
    requests = [(case.id, request) for case in builtin.values() for request in (*case.after, case.request)]
    sequences = [name for name in builtin if name.startswith("key-order/cache/")]
    assert "key-order/cache/properties" in sequences
    assert reordered(requests) == {frozenset([name]) for name in sequences}
