"""The gate, on made-up cells: what is accepted, what is stale, and what `accept` writes."""

import json
import subprocess
from dataclasses import replace
from datetime import date
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

import sample_reports as samples
from route_parity.core.cell import Lookalike, Proof, Verdict
from route_parity.core.errors import InputError, ParityError
from route_parity.core.report import GateInfo, Report, Scope, Shard
from route_parity.gate import known
from route_parity.gate.accept import accept
from route_parity.gate.merge import compared, judged_again
from route_parity.system.yaml import YamlFile

STRICT, NARROWED = "strict-default-added", "tool-list-narrowed"
FAMILIES, RELEASES = ("qwen3", "glm-5", "gemma-4"), ("0.5.20", "0.5.23", "1.0.1")
SCOPE = Scope(FAMILIES, usual_families=FAMILIES, usual_releases=RELEASES)


def drift(family, release, *causes, case="tool", signature="abc"):
    evidence = samples.drift().evidence
    return samples.cell(Verdict.DRIFT, case, family, release, causes=causes, signature=signature, evidence=evidence)


def report_of(*cells, scope=SCOPE, releases=RELEASES, set_up="", **info):
    plain = [samples.cell(family=family, release=release) for family in scope.families for release in releases]
    run = structs.replace(samples.run_info(), scope=scope, releases=releases, **info)
    return Report(run, [*plain, *cells], gate=GateInfo(set_up))


def entries(*texts):
    return known.known_in(YamlFile("known.yaml", "known:\n" + "".join(f"- {{reason: ok, {text}}}\n" for text in texts)))


def last_verdict(cell, *texts):
    return list(judged_again(report_of(cell), entries(*texts)).cells)[-1].verdict


ENTRY = f'cause: {STRICT}, families: [qwen3], releases: ">=0.5.20,<1"'


@pytest.mark.parametrize(
    ("cell", "verdict"),
    [
        (drift("qwen3", "0.5.23", STRICT), "known"),
        (drift("qwen3", "0.5.23", STRICT, NARROWED), "drift"),
        (drift("qwen3", "1.0.1", STRICT), "drift"),
        (drift("glm-5", "0.5.23", STRICT), "drift"),
        (structs.replace(drift("qwen3", "0.5.23", STRICT), routes=("queued", "messages")), "drift"),
        (structs.replace(drift("qwen3", "0.5.23", STRICT), routes=("queued", "chat=http://a:1")), "known"),
        (samples.cell(Verdict.UNMEASURED, "tool", "qwen3", "0.5.23"), "unmeasured"),
    ],
)
def test_a_cell_is_known_only_inside_the_scope_and_in_full(cell, verdict):
    assert last_verdict(cell, ENTRY) == verdict


@pytest.mark.parametrize(("signature", "verdict"), [("1e5", "known"), ("1e6", "drift")])
def test_unexplained_drift_is_known_only_by_its_signature(signature, verdict):
    entry = 'cause: unexplained, signature: 1e5, families: "*", releases: "*"'
    assert last_verdict(drift("qwen3", "1.0.1", "unexplained", signature=signature), entry) == verdict


def test_an_entry_holds_through_its_last_day_and_then_fails_the_run():
    report = report_of(drift("qwen3", "0.5.20", STRICT))
    assert judged_again(report, entries(f"{ENTRY}, expires: {date.today()}")).exit_status == 0
    late = judged_again(report, entries(f"{ENTRY}, expires: 2020-01-01"))
    assert late.exit_status == 1 and "expired on 2020-01-01" in late.failures[0]


def test_an_entry_whose_drift_is_gone_fails_the_run():
    judged = judged_again(report_of(), entries(ENTRY))
    assert judged.exit_status == 1 and "is gone" in judged.failures[0]


@pytest.mark.parametrize(
    "partial",
    [
        report_of(shard=Shard(1, 2)),
        report_of(releases=("0.5.23",)),
        report_of(scope=structs.replace(SCOPE, families=("glm-5",))),
        report_of(scope=structs.replace(SCOPE, cases=("basic/*",))),
        report_of(scope=structs.replace(SCOPE, cases=("requests:mine",))),
        report_of(samples.cell(Verdict.UNMEASURED, "tool", "qwen3", "0.5.20")),
        report_of(set_up="engine:3fa9c2"),
        report_of(samples.cell(Verdict.REFUSED, "tool", "qwen3", "0.5.20")),
        report_of(drift("qwen3", "0.5.20", "tools-dropped")),
        replace(report_of(), errors=("log.jsonl:2: broken",)),
        replace(report_of(), cells=[samples.cell(release="0.5.20"), samples.cell(family="glm-5", release="0.5.23")]),
    ],
)
def test_a_run_that_did_not_cover_an_entry_raises_no_alarm(partial):
    assert judged_again(partial, entries(ENTRY)).failures == ()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"- cause: {STRICT}\n  families: a\n  releases: 1.0.1", ":2: `reason` is missing"),
        (f"- cause: {STRICT}\n  famlies: a", ":3: unknown key 'famlies'; did you mean 'families'"),
        ("- {cause: strict-defaults, families: a, releases: 1, reason: r}", f"did you mean '{STRICT}'"),
        ("- {cause: unexplained, families: a, releases: 1, reason: r}", "needs one"),
        (
            f"- {{cause: {STRICT}, families: a, releases: 0.5 to 1, reason: r}}",
            "is not a release, a build's label or a range",
        ),
        (f"- {{cause: {STRICT}, families: a, releases: 1, reason: r, expires: 01/02/2030}}", "YYYY-MM-DD"),
    ],
)
def test_a_bad_entry_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        known.known_in(YamlFile("known.yaml", f"known:\n{text}\n"))


def test_families_that_drift_on_the_same_releases_share_an_entry(tmp_path):
    seen = {"qwen3": RELEASES[:2], "glm-5": RELEASES[1:], "gemma-4": RELEASES[:2]}
    report = report_of(*(drift(family, release, STRICT) for family in seen for release in seen[family]))
    added = accept(report, tmp_path / "known.yaml", "upstream").added
    assert {(entry.families, entry.releases) for entry in added} == {
        (("qwen3", "gemma-4"), RELEASES[:2]),
        (("glm-5",), RELEASES[1:]),
    }


def showing(cause, *forms, case="tool", lookalikes=()):
    return structs.replace(drift("qwen3", "1.0.1", cause, case=case), proofs=(Proof(cause, (), 0, forms, lookalikes),))


JOINED, SPACE, BLANK_LINE = "parts-joined-differently", 'joined with " "', 'joined with "\\n\\n"'


@pytest.mark.parametrize(
    ("cell", "forms", "verdict"),
    [
        (showing(JOINED, SPACE), [SPACE], "known"),
        (showing(JOINED, BLANK_LINE), [SPACE], "drift"),
        (showing(JOINED, SPACE, BLANK_LINE), [SPACE], "drift"),
        (showing(JOINED, f"on the reference: {SPACE}"), [SPACE], "drift"),
        (showing(JOINED, BLANK_LINE, lookalikes=(Lookalike(JOINED, (SPACE,)),)), [SPACE], "known"),
        (showing(JOINED, SPACE), [], "drift"),
        (showing(STRICT, "false"), [], "known"),
        (showing(STRICT, "null"), ["false"], "drift"),
        (showing(NARROWED, "as described"), [], "known"),
        (showing(NARROWED, "only the request 3fa9; refused with HTTP 500: Oh."), [], "drift"),
        (showing("refuses-size", "10000 bytes or more; refused"), ["9000 bytes or more; refused"], "known"),
        (showing("refuses-size", "900 bytes or more; refused"), ["9000 bytes or more; refused"], "drift"),
        (showing("refuses-size", "9000 bytes or more; crashed"), ["9000 bytes or more; refused"], "drift"),
    ],
)
def test_an_entry_accepts_the_forms_that_it_lists_and_with_none_only_a_narrow_cause(cell, forms, verdict):
    entry = f"cause: {cell.causes[0]}, families: qwen3, releases: 1.0.1, forms: {json.dumps(forms)}"
    assert last_verdict(cell, entry) == verdict


@pytest.mark.parametrize(
    "text",
    [
        f"known:\n  # Ours.\n  - cause: {JOINED}  # Why?\n    families: '*'\n    releases: '>=1'\n    reason: Réglé.\n",
        f"known:\r\n- reason: Réglé.  # Ours. Why?\r\n  cause: {JOINED}\r\n  families: '*'\r\n  releases: '>=1'\r\n",
        f"# Ours. Why?\nknown: [{{link: é, cause: {JOINED}, families: '*', releases: '>=1', reason: Réglé.}}]",
    ],
)
def test_a_broad_entry_without_forms_fails_until_the_named_accept_tightens_it(tmp_path, text):
    path = tmp_path / "known.yaml"
    path.write_text(text, newline="")
    report = report_of(showing(JOINED, SPACE), showing(JOINED, 'joined with "x"', case="other"))
    failing = judged_again(report, known.load(path))
    assert failing.exit_status == 1 and len(failing.failures) == 1
    assert f"`route-parity accept REPORT.json --known {path}`" in failing.failures[0]
    assert accept(report, path, None).added == []
    (entry,) = known.load(path).entries
    assert (entry.forms, entry.reason, entry.releases) == ((SPACE, 'joined with "x"'), "Réglé.", (">=1",))
    assert "Ours." in path.read_text() and "Why?" in path.read_text()
    assert judged_again(report, known.load(path)).exit_status == 0
    assert judged_again(report_of(showing(JOINED, BLANK_LINE)), known.load(path)).exit_status == 1


def test_a_cell_that_cannot_tell_two_causes_apart_adds_no_entry_beside_one_that_can(tmp_path):
    either = showing("tools-reordered", "as described", lookalikes=(Lookalike("tools-sorted", ("as described",)),))
    report = report_of(either, showing("tools-sorted", "as described", case="three"))
    assert [entry.cause for entry in accept(report, tmp_path / "known.yaml", "Sorted.").added] == ["tools-sorted"]
    assert judged_again(report, known.load(tmp_path / "known.yaml")).exit_status == 0


COMMENTED = f"""# Ask the serving team first.
known:
    # Gone since spring.
    - cause: {NARROWED}
      families: [qwen3]
      releases:
        - 0.5.20
      reason: |
        Two
        lines.

    # Tracked upstream.
    - cause: {STRICT}   # costs 4 tokens
      families: [qwen3]
      releases: [0.5.20]
      reason: Harmless.
# The end.
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_accept_keeps_what_is_written_and_prunes_only_when_asked(tmp_path, newline):
    path = tmp_path / "known.yaml"
    path.write_text(COMMENTED, newline=newline)
    report = report_of(drift("qwen3", "0.5.20", STRICT), drift("glm-5", "0.5.20", STRICT))
    reason = 'it: says "no" #1\n\x1b\u2028🌊'
    assert len(accept(report, path, reason).stale) == 1
    written = iter(path.read_bytes().splitlines(keepends=True))
    assert all(line in written for line in COMMENTED.replace("\n", newline).encode().splitlines(keepends=True))
    assert [entry.cause for entry in accept(report, path, None, prune=True).pruned] == [NARROWED]
    assert [entry.reason for entry in known.load(path).entries] == ["Harmless.", reason]
    assert all(line in path.read_text() for line in COMMENTED.splitlines() if "#" in line)


def test_what_two_branches_accept_merges_or_the_conflict_is_named(tmp_path):
    def accepting(name, *causes):
        path = tmp_path / name
        for each in (["effort-renamed", NARROWED], causes):
            accept(report_of(*(drift("qwen3", "1.0.1", cause, case=cause) for cause in each)), path, "Seen.")
        return path

    base, ours, theirs = accepting("base"), accepting("ours", "double-bos"), accepting("theirs", STRICT)
    subprocess.run(["git", "merge-file", ours, base, theirs], check=True)
    assert [entry.cause for entry in known.load(ours).entries] == ["double-bos", "effort-renamed", STRICT, NARROWED]
    subprocess.run(["git", "merge-file", ours, base, accepting("clashing", "spaces-lost")], check=False)
    with pytest.raises(InputError, match="a merge conflict"):
        known.load(ours)


def test_a_report_without_forms_adds_nothing_to_an_entry_that_has_them(tmp_path):
    accept(report_of(showing(JOINED, SPACE)), tmp_path / "known.yaml", "Seen.")
    assert accept(report_of(drift("qwen3", "1.0.1", JOINED)), tmp_path / "known.yaml", "Again.").added == []


def test_accept_needs_a_reason_and_then_writes_nothing(tmp_path):
    with pytest.raises(ParityError, match="--reason"):
        accept(report_of(drift("qwen3", "0.5.20", STRICT)), tmp_path / "known.yaml", " ")
    assert not list(tmp_path.iterdir())


POSSIBLE = [
    drift(family, release, cause, case=cause + signature, signature=signature)
    for family, release, (cause, signature) in product(
        FAMILIES, RELEASES, [(STRICT, "a"), (NARROWED, "a"), ("unexplained", "0012"), ("unexplained", "1e10")]
    )
]


@given(st.sets(st.sampled_from(POSSIBLE)))
def test_accepting_a_reports_drift_makes_exactly_that_report_pass(tmp_path_factory, seen):
    path = tmp_path_factory.mktemp("known") / "known.yaml"
    report = report_of(*seen)
    accept(report, path, "seen")
    assert judged_again(report, known.load(path)).exit_status == 0
    assert accept(report, path, "again").added == []
    everything = judged_again(report_of(*POSSIBLE), known.load(path))
    assert {cell.id for cell in everything.cells if cell.verdict == "known"} == {cell.id for cell in seen}


def test_two_runs_compare_as_new_fixed_and_changed():
    def at(case, *causes, release="1.0.1"):
        return drift("qwen3", release, *causes, case=case) if causes else samples.cell(case=case, release=release)

    earlier = report_of(at("same", STRICT), at("fixed", STRICT), at("changed", STRICT), at("new"), at("gone"))
    now = [at("same", STRICT), at("fixed"), at("changed", NARROWED), at("new", STRICT)]
    # A new release is held against the newest before it, so drift that it inherits is not news.
    now += [at("same", STRICT, release="1.1.0"), at("new", STRICT, release="1.1.0")]
    changes = compared(replace(report_of(), cells=[*report_of().cells, *now]), earlier).changes
    assert (changes.new, changes.fixed, changes.changed, changes.missing) == (
        ("qwen3/1.0.1/new", "qwen3/1.1.0/new"),
        ("qwen3/1.0.1/fixed",),
        ("qwen3/1.0.1/changed",),
        ("qwen3/1.0.1/gone",),
    )
