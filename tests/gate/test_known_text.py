"""What a revision leaves of a known-drift file's text."""

from difflib import ndiff

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from route_parity.checks.prompt.causes import CATALOG
from route_parity.core.errors import ParityError
from route_parity.core.known import Entry
from route_parity.gate.known import parsed
from route_parity.gate.known_text import Revision, revised_text
from route_parity.system.yaml import YamlFile
from support import ROOT

NEW = Entry(cause="name-dropped", families=("qwen3",), releases=("1.10", "0.5"), forms=("no", "on"), reason="null")
REST = "families: a, releases: 1.10, reason: r"

HEAD = """\
# The file's.
---
baseline:   b.jsonl  # Beside it.
known:  # Ours.

    # About the list.
"""
ENTRIES = [
    """
    # The first's.
    - cause: double-bos
      families: [ qwen3,glm-5 ]
      releases: &all [1.10, 0.5]
      reason: &why A long reason,
        wrapped.
""",
    """
    # The second's.
    - cause: effort-renamed  # Why?
      forms: [
        no,  # Seen once.
        'on',
      ]
      reason: *why
      families: "*"
      releases: *all
      # link: none yet
""",
    """\
    # The third's.
    - {cause: spaces-lost, families: a, releases: 1.10, reason: "caf\\u00e9"}  # In braces.
""",
    """
    # The fourth's.
    -
      cause: tools-sorted
      families:
      - a
      releases: *all
      # Asked twice.
      reason: |
        Two
        # lines.
""",
]
TAIL = "\n# The end.\n...\n"
TEXT = HEAD + "".join(ENTRIES) + TAIL


def read(text):
    return parsed(YamlFile("known.yaml", text))


def revised(text, added=(), tighten=(), prune=(), baseline=None):
    old = read(text)
    tightened = {old.known[index]: ("off",) for index in tighten}
    revision = Revision(added, tightened, [old.known[index] for index in prune], baseline or old.baseline)
    return revised_text(YamlFile("known.yaml", text), revision)


def changed_lines(old, new):
    lines = ndiff(old.splitlines(keepends=True), new.splitlines(keepends=True))
    return [line for line in lines if line[0] in "+-"]


@pytest.mark.parametrize("text", [TEXT, TEXT.rstrip(), TEXT.replace("\n", "\r\n", 3), "", "# Nothing yet."])
def test_no_change_leaves_the_text(text):
    assert revised(text) == text


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_added_entry_is_the_only_change(newline):
    written = f"""
    # {CATALOG[NEW.cause].explanation}
    - cause: name-dropped
      families: [qwen3]
      releases: [1.10, 0.5]
      forms:
          - "no"
          - "on"
      reason: "null"
"""
    expected = HEAD + "".join([*ENTRIES[:2], written, *ENTRIES[2:]]) + TAIL
    assert revised(TEXT.replace("\n", newline), [NEW]) == expected.replace("\n", newline)


def test_this_repositorys_file_only_gains_the_entry():
    text = (ROOT / "known-drift.yaml").read_text()
    assert [line[0] for line in changed_lines(text, revised(text, [NEW]))] == ["+"] * 9


@pytest.mark.parametrize("index", [1, 2, 3])
def test_a_pruned_entry_takes_its_own_comments_and_no_others(index):
    assert revised(TEXT, prune=[index]) == TEXT.replace(ENTRIES[index], "")


def test_the_files_comments_outlast_every_entry():
    assert revised(TEXT, prune=range(4)) == HEAD + TAIL


def test_a_comment_that_may_be_the_lists_stays_apart_from_the_next_entry():
    second = f"- {{cause: spaces-lost, {REST}}}\n"
    text = f"known:\n# Ours.\n- {{cause: double-bos, {REST}}}\n{second}"
    assert revised(text, prune=[0]) == f"known:\n# Ours.\n\n{second}"


def test_a_tightened_entry_keeps_its_comments_and_aliases():
    text = revised(TEXT, tighten=[3])
    assert text.startswith(HEAD + "".join(ENTRIES[:3]) + "\n    # The fourth's.\n") and text.endswith(TAIL)
    assert "releases: *all\n      # Asked twice.\n      reason: |\n" in text
    assert read(text).known[3] == replace(read(TEXT).known[3], forms=("off",))


def test_a_hash_in_quotes_is_no_comment():
    text = "known:\n- {cause: double-bos, families: a, releases: 1.10, reason: 'See #1'}\n"
    assert revised(text, tighten=[0]) == text.replace("}", ', forms: ["off"]}')


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Ours.",
        "known:  # Ours.\n",
        "known: []  # Ours.\n",
        "known: ~\nbaseline: old  # Ours.\n",
        "# Ours.\nbaseline:\n",
        f"  known:\n  -   {{cause: double-bos, {REST}}}  # Ours.\n",
        "known:\n- cause:\tdouble-bos\t# Ours.\n  families: a\n  releases: 1\n  reason: a\tb\n",
        f"known: [{{cause: double-bos, {REST}}}]  # Ours.\n",
        f"# Ours.\n{{known: [{{cause: double-bos, {REST}}}]}}\n",
        f"known:\n- &a {{cause: double-bos, {REST}}}\n- <<: *a  # Ours.\n  cause: spaces-lost\n",
    ],
)
def test_any_layout_takes_an_entry_and_a_baseline(text):
    new = revised(text, [NEW], baseline="b.jsonl")
    assert (read(new).baseline, set(read(new).known)) == ("b.jsonl", {*read(text).known, NEW})
    assert new.count("# Ours.") == text.count("# Ours.")


@given(st.text(st.characters(codec="utf-8")).filter(str.strip))
def test_any_text_reads_back(text):
    entry = replace(NEW, forms=(text,), reason=text)
    assert read(revised("", [entry])).known == (entry,)


@pytest.mark.parametrize(
    ("text", "edit", "message"),
    [
        (TEXT, {"prune": [0]}, "anchor"),
        (f"known:\n- &a {{cause: double-bos, {REST}}}\n- {{<<: *a, cause: spaces-lost}}\n", {"tighten": [0]}, "anchor"),
        (f"known: [\n  # Ours.\n  {{cause: double-bos, {REST}}},  # Why?\n]\n", {"added": [NEW]}, "lose the comment"),
    ],
)
def test_an_edit_that_would_lose_something_is_refused(text, edit, message):
    with pytest.raises(ParityError, match=f"left as it was.*{message}"):
        revised(text, **edit)
