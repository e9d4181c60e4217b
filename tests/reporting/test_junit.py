import io
from itertools import product
from xml.etree import ElementTree

import pytest

import sample_reports as samples
from route_parity.core.cell import Verdict
from route_parity.reporting import excerpt, junit
from sample_reports import cell, drift, report


def parsed(made):
    out = io.StringIO()
    junit.write(made, out)
    root = ElementTree.fromstring(out.getvalue().encode())
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            assert int(element.get(attribute)) == len(list(element.iter(tag)))
    return root


def test_each_cell_is_a_test_case_named_by_its_id():
    root = parsed(report(*(cell(verdict, verdict.value) for verdict in Verdict)))
    assert {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")} == {
        "qwen3/0.5.20/match": [],
        "qwen3/0.5.20/drift": ["failure"],
        "qwen3/0.5.20/known": ["skipped"],
        "qwen3/0.5.20/refused": ["skipped"],
        "qwen3/0.5.20/unsupported": ["skipped"],
        "qwen3/0.5.20/same-count": ["error"],
        "qwen3/0.5.20/unmeasured": ["error"],
    }
    assert root[0].get("skipped") == "3"


def test_a_failure_describes_its_cell():
    [failure] = parsed(report(drift())).iter("failure")
    assert failure.get("message") == "drift: strict-added"
    assert failure.text == excerpt.describe(drift(), samples.CAUSES)


@pytest.mark.parametrize("room", [0, 2**20])
def test_the_file_is_as_red_as_the_exit_status(monkeypatch, room):
    monkeypatch.setattr(junit, "FAILING_BYTES", room)
    monkeypatch.setattr(junit, "PASSING_BYTES", room)
    some_cells = [(), *((cell(verdict),) for verdict in Verdict), *((cell(), cell(v)) for v in Verdict)]
    for cells, evidence, errors, failures in product(some_cells, ("ids", "count"), *[((), ("no",))] * 2):
        made = report(*cells, run=samples.run_info(evidence=evidence), errors=errors, failures=failures)
        root = parsed(made)
        assert (2 if int(root.get("errors")) else min(1, int(root.get("failures")))) == made.exit_status


def test_past_its_size_cells_share_a_test_case_and_failures_still_have_room(monkeypatch):
    monkeypatch.setattr(junit, "PASSING_BYTES", 1)
    root = parsed(report(*(cell(case=str(n)) for n in range(1000)), drift()))
    names = [case.get("name") for case in root.iter("testcase")]
    assert names == ["qwen3/0.5.20/0", "qwen3/0.5.20/tool", "qwen3/0.5.20/(more match)"]
    assert root.find(".//system-out").text.startswith("999 more match cells")


def test_text_stays_text():
    root = parsed(samples.awkward_report())
    assert "<img src=x onerror=alert(1)> ]]> &amp;" in root.find(".//failure").text
    assert "<U+001B>[2J<U+009B><U+0007><U+0000>" in root.find(".//error").get("message")
