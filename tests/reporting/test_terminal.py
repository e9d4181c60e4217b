import io
import re

import pytest
from rich.console import Console

import sample_reports as samples
from route_parity.core.cell import Answers, Evidence, Proof, Verdict
from route_parity.core.report import Changes
from route_parity.reporting import digest, terminal
from sample_reports import cell, drift, report

COLOUR = {"force_terminal": True, "color_system": "standard", "no_color": False}


def console(**options):
    return Console(**{"file": io.StringIO(), "width": 80, "force_terminal": False} | options)


def shown(made, **options):
    screen = console(**options)
    terminal.show_report(made, screen)
    return screen.file.getvalue()


def test_a_small_report_when_piped():
    made = report(
        cell(),
        drift(),
        drift(family="glm-5", proofs=(Proof("strict-added", (), 12),), stand_in=True),
        drift("order", "keys-reordered", Verdict.KNOWN, release="0.5.9"),
        cell(Verdict.UNSUPPORTED, family="glm-5", release="0.5.9"),
        run=samples.run_info(labels=("The tokenizer is a stand-in.",)),
    )
    assert shown(made).splitlines() == [
        "route-parity: chat against queued (engine: weightless)",
        "",
        "        0.5.9             0.5.20",
        "qwen3   1/1 known         1/2 drift",
        "glm-5   1/1 unsupported   1/1 drift",
        "",
        "New drift, by cause",
        "",
        "strict-added  2 drift; +4 to +12 stand-in tokens",
        "  where    all families on 0.5.20, at $.tools[0].function.strict",
        "  why      The server does what `strict-added` says to each tool.",
        "  remedy   Upgrade to be rid of strict-added.",
        "  diff     [-only queued-] {+only chat+}",
        '  | …m↵{"name": "get_weather"{+, "strict": false+}}<|im_end|>↵<|im_start|>…',
        "  route-parity repro qwen3/0.5.20/tool",
        "",
        "Known drift, by cause",
        "",
        "keys-reordered  1 known; +4 tokens; qwen3 on 0.5.9; $.tools[0].function.strict",
        "  route-parity repro qwen3/0.5.9/order",
        "",
        "Note: The tokenizer is a stand-in.",
        "5 cells: 2 drift, 1 known, 1 match, 1 unsupported",
        "Failed: new drift in 2 cells (exit status 1)",
    ]


@pytest.mark.parametrize("new", [0, 2, 30])
def test_thirty_causes_fit_two_screens_and_each_has_its_command(new):
    made = report(*samples.matrix(200, new))
    causes = {cause for each in made.cells for cause in each.causes}
    lines = shown(made).splitlines()
    assert len(causes) == 30
    assert sum(line.startswith("  route-parity repro ") for line in lines) == 30
    assert len(lines) <= 105


def test_a_few_findings_are_all_shown_in_full():
    assert shown(report(*(drift(str(n), f"sample-cause-{n}") for n in range(7)))).count("  remedy ") == 7


def test_a_new_cause_comes_before_the_accepted_one_that_shares_its_cells():
    both = ("keys-reordered", "strict-added")
    text = shown(report(drift("old", "keys-reordered", Verdict.KNOWN), drift(causes=both, known_causes=both[:1])))
    assert text.index("strict-added  1 drift") < text.index("Known drift") < text.index("keys-reordered  2 known")


def test_unexplained_drift_is_grouped_by_signature_up_to_a_bound(monkeypatch):
    monkeypatch.setattr(digest, "GROUPS", 2)
    text = shown(report(*(drift(str(n), "unexplained", signature=s) for n, s in enumerate("aabcd"))))
    assert "unexplained a  2 drift; +4 tokens" in text
    assert "unexplained b  1 drift" in text
    assert "cells too varied to group (2 drift)" in text


def test_a_narrow_terminal_crops_no_command_and_no_release():
    command = "route-parity repro " + "long/" * 40
    text = shown(report(*samples.matrix(1), drift(repro=command)), width=30, **COLOUR)
    assert command in text
    assert all(release in text.split("by cause")[0] for release in samples.RELEASES)


def test_changes_are_coloured_where_colour_shows_and_marked_elsewhere():
    assert '\x1b[7;32m, "strict": false\x1b[0m' in shown(report(drift()), **COLOUR)
    assert '{+, "strict": false+}' in shown(report(drift()), **COLOUR | {"no_color": True})


def test_each_route_has_its_row():
    cells = (cell(), drift(routes=("queued", "stream")))
    text = shown(report(*cells, run=samples.run_info(routes=("queued", "chat", "stream"))))
    assert "qwen3 (chat)     1/1 match\nqwen3 (stream)   1/1 drift" in text
    assert "qwen3 on 0.5.20 by stream" in text


def test_all_that_bears_on_the_outcome_is_shown():
    made = report(
        drift(answers=Answers(("It is", "It was"), True, 3)),
        *(cell(Verdict.UNMEASURED, str(n), note="the engine died\nlast line") for n in range(3)),
        cell(Verdict.SAME_COUNT, note="no ids"),
        errors=("log.jsonl:3: not JSON",),
        failures=("an entry has expired",),
        changes=Changes("yesterday", ("qwen3/0.5.20/tool",), ("a/b/c",), (), ()),
    )
    text = shown(made)
    for said in (
        "1 new (strict-added): qwen3/0.5.20/tool\n  1 fixed: a/b/c",
        "3 unmeasured in qwen3 on 0.5.20\n  | the engine died\n  | last line",
        "1 same-count in qwen3 on 0.5.20\n  | no ids",
        "differ in 1 of 1 cell.",
        "Errors\n  - log.jsonl:3: not JSON",
        "Gate failures\n  - an entry has expired",
        "Incomplete: 1 error; 3 cells unmeasured; new drift in 1 cell; 1 gate failure;",
    ):
        assert said in text


def test_a_pass_on_counts_alone_and_an_empty_run_say_so():
    counted = report(cell(Verdict.SAME_COUNT), run=samples.run_info(evidence="count"))
    assert "Passed: no drift; 1 cell compared by token count alone (exit status 0)" in shown(counted)
    assert "Incomplete: nothing was compared (exit status 2)" in shown(report())


@pytest.mark.parametrize("options", [{}, COLOUR | {"width": 2000}])
def test_text_stays_text(options):
    made, screen = samples.awkward_report(), console(**options)
    terminal.show_report(made, screen)
    for each in made.cells:
        terminal.show_cell(each, made.causes, screen)
    text = re.sub("\x1b\\[[0-9;]*m", "", screen.file.getvalue())
    assert text.replace("\n", "").isprintable()
    assert "[bold red]x[/] [/nothing] :smile: <U+001B>[2J" in text
    assert "😄" not in text


def test_an_output_that_is_not_unicode_still_gets_the_report():
    raw = io.BytesIO()
    screen = console(file=io.TextIOWrapper(raw, encoding="ascii"))
    terminal.show_report(report(drift()), screen)
    assert b'{+, "strict": false+}' in raw.getvalue()


def test_a_cell_is_shown_with_the_requests_that_it_needs():
    evidence = Evidence(samples.REQUEST, after=('{"messages": []}',), refusals=("no", None))
    screen = console()
    terminal.show_cell(drift(evidence=evidence), samples.CAUSES, screen)
    text = screen.file.getvalue()
    assert "refused  by queued: no" in text
    assert text.index("Earlier request 1") < text.index('{"role": "user", "content": "Hello"}')
