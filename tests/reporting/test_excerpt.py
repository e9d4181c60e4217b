import json
import re
import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sample_reports as samples
from route_parity.core.cell import Answers, Edit, Evidence, Verdict, apply_edits
from route_parity.reporting import excerpt, visible

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def hunks(prompt, *edits, size=excerpt.MEDIUM):
    changes = excerpt.changes(samples.drift(prompt=prompt, edits=edits), size)
    return [excerpt.marked(hunk) for hunk in changes.hunks]


def test_a_drift_is_described_with_its_diff_cause_and_command():
    assert excerpt.describe(samples.drift(stand_in=True), samples.CAUSES).splitlines() == [
        "qwen3/0.5.20/tool: drift",
        "diff     [-only queued-] {+only chat+}",
        '         …t|>system↵{"name": "get_weather"{+, "strict": false+}}<|im_end|>↵<|im_start|>user↵Hel…',
        "tokens   queued 20, chat 24 (+4), by a stand-in tokenizer",
        "cause    strict-added, +4 stand-in tokens at $.tools[0].function.strict",
        "why      The server does what `strict-added` says to each tool.",
        "remedy   Upgrade to be rid of strict-added.",
        "repro    route-parity repro qwen3/0.5.20/tool",
    ]


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"evidence": Evidence("{}", prompt="p", refusals=(None, "400 bad role"))}, "by chat: 400 bad role"),
        ({"evidence": Evidence("{}"), "prompt_tokens": (7, None)}, "queued 7, chat none\n"),
        ({"edits": (), "note": "the ids differ"}, "note     the ids differ"),
        ({"evidence": Evidence("{}", after=("{}",))}, "1 earlier request, sent first"),
        ({"cause": "unexplained"}, "unexplained, signature 5f1c09ab77e2"),
        ({"verdict": Verdict.KNOWN}, "accepted Reported upstream."),
        ({"answers": Answers(("It is", "It was"), True, 3)}, "queued: It is\n         chat:   It was"),
        ({"answers": Answers(("a", "b"), False, 0)}, "the outputs show nothing\nrepro"),
    ],
)
def test_every_kind_of_drift_says_what_it_is(fields, said):
    assert said in excerpt.describe(samples.drift(**fields), samples.CAUSES)


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("", " ", "{+␣+}"),
        ("\n", "\\n", "[-↵-]{+\\n+}"),
        ("\n", "↵", "[-↵-]{+<U+21B5>+}"),
        ("x y", "x  y\t\r", "[-x y-]{+x␣␣y⇥<U+000D>+}"),
        (" ", "\xa0", "[-␣-]{+<U+00A0>+}"),
        ("", "\u200b\ufe0f", "{+<U+200B><U+FE0F>+}"),
        ("\xe9", "e\u0301", "[-<U+00E9>-]{+e<U+0301>+}"),
        ("天", "\\u5929", "[-天-]{+\\u5929+}"),
    ],
)
def test_changes_that_the_eye_would_miss_are_spelt_out(old, new, shown):
    assert hunks(f"😀{old}b", Edit(1, 1 + len(old), new)) == [f"😀{shown}b"]


def test_cutting_a_long_edit_keeps_the_difference():
    old, new = ("x" * 5000 + middle + "x" * 5000 for middle in "AB")
    assert hunks(old, Edit(0, len(old), new)) == [f"…{'x' * 32}[-A-]{{+B+}}{'x' * 32}…"]


def test_a_huge_cell_has_a_small_description():
    edits = [Edit(at, at + 1500, "y" * 2000) for at in range(0, 10**6, 2000)]
    text = excerpt.describe(samples.drift(prompt="x" * 10**6, edits=edits, note="n" * 10**6), samples.CAUSES)
    assert len(text) < 4000
    assert "and 497 more changes" in text


@seeded
@given(st.lists(st.tuples(*[st.text("abc", max_size=size) for size in (60, 9, 9)]), min_size=1, max_size=8))
def test_each_side_of_a_hunk_is_in_that_routes_prompt(pieces):
    prompt, edits = "", []
    for kept, old, new in pieces:
        edits.append(Edit(len(prompt + kept), len(prompt + kept + old), new))
        prompt += kept + old
    changes = excerpt.changes(samples.drift(prompt=prompt, edits=edits), excerpt.SMALL)
    assert changes.hunks
    for hunk in changes.hunks:
        for absent, whole in (("other", prompt), ("reference", apply_edits(prompt, tuple(edits)))):
            assert "".join(text for side, text in hunk if side != absent).strip("…") in whole


@seeded
@given(st.text(st.characters()))
def test_visible_text_is_printable_and_visible_json_means_the_same(text):
    assert visible.line(text).isprintable()
    spelt = visible.json_line(json.dumps(text, ensure_ascii=False))
    assert spelt.isprintable()
    assert json.loads(spelt) == json.loads(json.dumps(text))


def test_a_command_with_control_characters_still_pastes():
    word = "it's\x1b[1m a\nb\u200b.json"
    command = visible.command(shlex.join(["printf", "%s", word]))
    assert command.isprintable()
    assert subprocess.run(["bash", "-c", command], capture_output=True, check=True).stdout == word.encode()


def test_a_request_keeps_its_key_order_and_numbers():
    request = '{"z": 1.00, "messages": [{"2": 1e0, "1": "\u200b"}], "a": []}'
    [(title, body)] = excerpt.requests(samples.drift(evidence=Evidence(request)))
    assert title == "Request"
    assert re.sub(r"\s", "", body) == '{"z":1.00,"messages":[{"2":1e0,"1":"\\u200b"}],"a":[]}'
