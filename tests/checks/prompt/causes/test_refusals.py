"""A route that refuses a request: what is blamed, in which form, and when nothing is."""

import pytest

from faults import refusals
from faults.play import forms_of, staged
from faults.refusals import refusing
from support import TOOL, ask

pytestmark = pytest.mark.engine

TOOLS_REFUSED = 'tools is [an object with type "function"]' + refusals.REFUSED


@pytest.fixture(scope="module")
def stage(live):
    with staged(live) as opened:
        yield opened


@pytest.mark.parametrize("play", refusals.PLAYS, ids=str)
def test_a_refusal_gets_exactly_its_cause_and_form(stage, play):
    cell = stage.check(play.request, play.fault)
    assert (cell.verdict, forms_of(cell)) == ("drift", play.forms)


def test_a_route_that_refuses_tools_is_not_blamed_for_the_size_of_a_large_one(stage):
    cell = stage.check(ask(tools=[refusals.LONG_TOOL]), refusing(lambda body: "tools" in body))
    assert cell.causes == ("refuses-tools",)


def test_a_refusal_that_passes_is_unmeasured_and_has_no_cause(stage):
    verdicts = iter([True])
    cell = stage.check(ask(tools=[TOOL]), refusing(lambda body: next(verdicts, False)))
    assert (cell.verdict, cell.causes, cell.proofs) == ("unmeasured", (), ())
    assert "served it when it was sent again" in cell.note


def test_a_refusal_that_no_feature_cures_is_unexplained(stage):
    cell = stage.check(ask(tools=[TOOL]), refusing(lambda body: "high" in body["messages"][0]["content"]))
    assert (cell.verdict, cell.causes, cell.proofs) == ("drift", ("unexplained",), ())
    assert cell.signature and cell.evidence.refusals[1]


def test_a_crash_has_a_form_for_each_request_where_a_400_has_one_for_all(stage):
    def cells(status):
        fault = refusing(lambda body: "tools" in body, status)
        return [stage.check(ask(text, tools=[TOOL]), fault) for text in ("High tide?", "Low tide?")]

    first, second = cells(500)
    assert first.request_key != second.request_key
    for cell in (first, second):
        form = f"only the request {cell.request_key}; refused with HTTP 500: Not served here."
        assert forms_of(cell) == {"refuses-tools": [form]}
    first, second = cells(400)
    assert forms_of(first) == forms_of(second) == {"refuses-tools": [TOOLS_REFUSED]}
