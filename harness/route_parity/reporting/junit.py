"""junit.xml: a test case for each cell, and one for each other thing that fails the run."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from html import escape
from typing import NamedTuple, TextIO

from route_parity.core.cell import Cell, Verdict
from route_parity.core.report import Report
from route_parity.reporting import excerpt, visible, wording
from route_parity.reporting.posting import for_posting

# CI systems refuse files of some tens of megabytes. Past these sizes, cells share a test case for each
# suite and verdict. Failing cells have their own room, so that passing ones cannot crowd them out.
FAILING_BYTES = 14 * 2**20
PASSING_BYTES = 10 * 2**20
_RUN_MESSAGES = 100
_RUN = "route-parity"
_FAILING = {1: "failure", 2: "error"}


class _Test(NamedTuple):
    suite: str
    name: str
    tag: str | None = None
    kind: str = ""
    message: str = ""
    body: str = ""

    def xml(self) -> str:
        # Every field has been through `visible`, which leaves no character that XML forbids.
        start = f'<testcase classname="{escape(self.suite)}" name="{escape(self.name)}" time="0"'
        if not self.tag:
            return f"{start}/>\n"
        message = f' message="{escape(self.message)}"' if self.tag != "system-out" else ""
        kind = f' type="{self.kind}"' if self.kind else ""
        body = escape(self.body, quote=False)
        return f"{start}><{self.tag}{message}{kind}>{body}</{self.tag}></testcase>\n"


class _Suites:
    """Test cases are held back, as a suite's counts come before them."""

    def __init__(self) -> None:
        self.cases: defaultdict[str, list[str]] = defaultdict(list)
        self.tags: defaultdict[str, Counter[str | None]] = defaultdict(Counter)

    def add(self, test: _Test) -> int:
        """Add a test case, and give its size in bytes."""
        xml = test.xml()
        self.cases[test.suite].append(xml)
        self.tags[test.suite][test.tag] += 1
        return len(xml.encode())


def _cell_test(report: Report, cell: Cell, suite: str) -> _Test:
    name = visible.line(cell.id, 1000)
    if cell.standing == Verdict.MATCH:
        return _Test(suite, name)
    detail = wording.some(cell.causes, 10) or visible.line(excerpt.why_not_compared(cell), 400)
    message = f"{cell.standing}: {detail}".rstrip(": ")
    if tag := _FAILING.get(report.status_of(cell.standing)):
        return _Test(suite, name, tag, cell.standing, message, excerpt.describe(cell, report.causes))
    if cell.verdict in (Verdict.KNOWN, Verdict.REFUSED, Verdict.UNSUPPORTED):
        reasons = f" ({wording.some(cell.accepted, 1)})" if cell.accepted else ""
        return _Test(suite, name, "skipped", message=message + reasons)
    return _Test(suite, name, "system-out", body=message)


def _add_cells(report: Report, suites: _Suites) -> None:
    room = {"failing": FAILING_BYTES, "passing": PASSING_BYTES}
    tiers = {verdict: "failing" if report.status_of(verdict) else "passing" for verdict in wording.WORST_FIRST}
    unlisted: Counter[tuple[str, str]] = Counter()
    samples: dict[tuple[str, str], _Test] = {}
    for cell in report.cells:
        suite = visible.line(f"{cell.family}/{cell.release}")
        if room[tiers[cell.standing]] > 0:
            room[tiers[cell.standing]] -= suites.add(_cell_test(report, cell, suite))
        else:
            unlisted[suite, cell.standing] += 1
            if (suite, cell.standing) not in samples:
                samples[suite, cell.standing] = _cell_test(report, cell, suite)
    for (suite, verdict), test in samples.items():
        said = f"{wording.plural(unlisted[suite, verdict], f'more {verdict} cell')}, listed in report.json"
        body = f"{said}. The first is {test.body or test.name}"
        name, tag = f"{suite}/(more {verdict})", test.tag or "system-out"
        suites.add(_Test(suite, name, tag, test.kind, said, body))


def _run_tests(report: Report) -> Iterator[_Test]:
    if report.compared_nothing:
        said = wording.NOTHING_COMPARED
        yield _Test(_RUN, "compared something", "error", "nothing-compared", said, said)
    for kind, tag, messages in (("run", "error", report.errors), ("gate", "failure", report.failures)):
        for number, message in enumerate(wording.first(messages, _RUN_MESSAGES), 1):
            lines = visible.message(message)
            yield _Test(_RUN, f"{kind} {tag} {number}", tag, kind, lines[0], "\n".join(lines))


def _counts(tags: Counter[str | None]) -> str:
    return f'tests="{tags.total()}" failures="{tags["failure"]}" errors="{tags["error"]}"'


def write(report: Report, out: TextIO) -> None:
    report, suites = for_posting(report), _Suites()
    for test in _run_tests(report):
        suites.add(test)
    _add_cells(report, suites)
    labels = "".join(
        f'<property name="stand-in" value="{escape(visible.line(label))}"/>' for label in report.run.labels
    )
    out.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    out.write(f'<testsuites name="{_RUN}" {_counts(sum(suites.tags.values(), Counter()))}>\n')
    for suite, tags in suites.tags.items():
        out.write(f'<testsuite name="{escape(suite)}" {_counts(tags)} skipped="{tags["skipped"]}" time="0">\n')
        if labels:
            out.write(f"<properties>{labels}</properties>\n")
        out.writelines(suites.cases[suite])
        out.write("</testsuite>\n")
    out.write("</testsuites>\n")
