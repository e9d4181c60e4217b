from hypothesis import given
from hypothesis import strategies as st

from route_parity.checks.prompt import diff
from route_parity.core.cell import Edit, apply_edits

prompts = st.lists(st.sampled_from(["<|a|>", "<|b", " ", "\n", "\r\n", "word", "w", '"', "é", "🌊", "\u2028"])).map(
    "".join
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
