"""A report or a cell, for the person at the terminal."""

import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from rich.console import Console
from rich.text import Text

from route_parity.core.cell import CHANGED, UNCOMPARED, Cell, Verdict
from route_parity.core.report import THIS_REPORT, CauseInfo, Report
from route_parity.reporting import excerpt, visible, wording
from route_parity.reporting.digest import BaselineEdit, Digest, Finding, digest_of

# A finding takes two lines in brief and about seven more in full.
_FINDING_LINES = 70
_FINDINGS = 40
_MESSAGES = 5
_EDITS = 12

_VERDICT_STYLES: dict[str, str] = {
    CHANGED: "bold red",
    UNCOMPARED: "bold red",
    Verdict.MATCH: "green",
    Verdict.DRIFT: "bold red",
    Verdict.KNOWN: "yellow",
    Verdict.REFUSED: "dim",
    Verdict.UNSUPPORTED: "dim",
    Verdict.SAME_COUNT: "magenta",
    Verdict.UNMEASURED: "bold magenta",
}
_STATUS_STYLES = ("bold green", "bold red", "bold magenta")
_SIDE_STYLES = {"both": "", "reference": "reverse strike red", "other": "reverse green"}
_LABEL_WIDTH = 11


class _Screen:
    """Prints `Text` only, which rich does not search for markup or emoji codes."""

    def __init__(self, console: Console) -> None:
        self.console = console

    def line(self, *parts: str | Text | tuple[str, str]) -> None:
        """Print a line whole, however narrow the terminal."""
        text = Text.assemble(*parts)
        text.rstrip()
        encoding = self.console.encoding
        if (plain := text.plain.encode(encoding, "backslashreplace").decode(encoding)) != text.plain:
            text = Text(plain)
        self.console.print(text, soft_wrap=True)

    def heading(self, title: str, style: str = "bold") -> None:
        self.line()
        self.line((title, style))

    def prose(self, text: str, lead: str = "", style: str = "") -> None:
        """Print text wrapped to a terminal's width. A pipe has none, and whole lines are easier to search."""
        lines: Iterable[Text] = [Text(text)]
        if self.console.is_terminal:
            lines = Text(text).wrap(self.console, max(20, self.console.width - len(lead)))
        for line in lines:
            self.line((lead, "dim"), (line.plain, style))
            lead = " " * len(lead)

    def facts(self, facts: Iterable[excerpt.Fact]) -> None:
        for label, text in facts:
            self.prose(text, f"  {label}".ljust(_LABEL_WIDTH), "bold" if label == "cause" else "")

    def hunk(self, hunk: excerpt.Hunk) -> Text:
        console = self.console
        if console.color_system is None or console.no_color or console.options.ascii_only:
            return Text(excerpt.marked(hunk))
        return Text.assemble(*((text, _SIDE_STYLES[side]) for side, text in hunk))

    def changes(self, cell: Cell, changes: excerpt.Excerpt) -> None:
        if changes.hunks:
            rest = f"  {changes.rest}"
            self.line(("  diff".ljust(_LABEL_WIDTH), "dim"), self.hunk(excerpt.legend(cell)), (rest, "dim"))
        for hunk in changes.hunks:
            self.line(("  | ", "dim"), self.hunk(hunk))

    def repro(self, command: str) -> None:
        if command:
            self.line("  ", (visible.command(command), "cyan"))


def show_report(report: Report, console: Console, *, saved_as: Path | None = None) -> None:
    screen, digest = _Screen(console), digest_of(report)
    screen.line(("route-parity: ", "bold"), wording.subject(report.run))
    if report.changes:
        screen.heading(f"Since the run of {visible.line(report.changes.since)}")
        for change in digest.changes:
            screen.prose(f"{change.summary}: {wording.some(change.ids, 2)}", "  ")
        if not digest.changes:
            screen.line("  Nothing changed.")
    _grid(screen, digest)
    findings, notes, edits = digest.findings, digest.notes, digest.edits
    if edits:
        screen.heading("Changed since it was accepted", "bold underline")
    for edit in edits[:_EDITS]:
        _edit(screen, digest, edit)
    _findings(screen, digest, findings[:_FINDINGS], report.causes)
    if notes:
        screen.heading("Prompts not compared")
    for note, group in notes[:_MESSAGES]:
        screen.line("  ", _tally(group.verdicts), f" in {digest.reach(group, 2)}")
        for line in note.splitlines():
            screen.prose(line, "  | ")
        screen.line((f"  such as {visible.line(group.example_id)}", "dim"))
    if rest := digest.rest(findings[_FINDINGS:], notes[_MESSAGES:], edits[_EDITS:]):
        screen.line()
        screen.prose(rest)
    if digest.answers:
        screen.heading("Does it change the answer?")
        screen.prose(digest.answers, "  ")
        if digest.parted:
            screen.facts([("example", visible.line(digest.parted.id)), *excerpt.answers(digest.parted)])
    _closing(screen, report, shlex.quote(str(saved_as or THIS_REPORT)))


def _tally(counts: Mapping[str, int]) -> Text:
    present = (verdict for verdict in wording.WORST_FIRST if counts.get(verdict))
    return Text(", ").join(Text(wording.tally(counts, [v]), _VERDICT_STYLES[v]) for v in present)


def _padded(text: Text, width: int) -> Text:
    return text + " " * (width - text.cell_len)


def _grid(screen: _Screen, digest: Digest) -> None:
    rows, releases = digest.rows, digest.releases
    heights = [max(len(digest.glance(row, release)) for release in releases) for row in rows]
    digits = max((len(f"{counts.total():,}") for counts in digest.grid.values()), default=0)

    def column(head: str, squares: Iterable[list[Text]]) -> list[Text]:
        lines = [Text(head, "bold")]
        for square, height in zip(squares, heights, strict=True):
            lines += square + [Text()] * (height - len(square))
        width = max(line.cell_len for line in lines) + 3
        return [_padded(line, width) for line in lines]

    def square(glance: list[tuple[str, int]], total: int) -> list[Text]:
        lines = [Text(f"{count:>{digits},}/{total:,} {v}", _VERDICT_STYLES[v]) for v, count in glance]
        return lines or [Text("-", "dim")]

    labels = column("", ([Text(digest.label(row))] for row in rows))
    # Releases that do not fit across go in another block below, as no number may be cropped.
    blocks: list[list[list[Text]]] = []
    for release in releases:
        squares = (square(digest.glance(row, release), digest.counts(row, release).total()) for row in rows)
        added = column(visible.line(release), squares)
        if not blocks or sum(c[0].cell_len for c in [*blocks[-1], added]) - 3 > screen.console.width:
            blocks.append([labels])
        blocks[-1].append(added)
    for block in blocks:
        screen.line()
        for parts in zip(*block, strict=True):
            screen.line(*parts)


def _edit(screen: _Screen, digest: Digest, edit: BaselineEdit) -> None:
    screen.line()
    screen.line((edit.title, "bold"), f"; {digest.reach(edit, 4)}")
    screen.facts([("moved", wording.moved(list(edit.moved)))])
    screen.line(("  edit".ljust(_LABEL_WIDTH), "dim"), screen.hunk(excerpt.WAS_AND_NOW))
    screen.line(("  | ", "dim"), screen.hunk(edit.hunk))
    screen.facts(edit.refusals)
    screen.repro(edit.repro)


def _findings(screen: _Screen, digest: Digest, findings: list[Finding], causes: dict[str, CauseInfo]) -> None:
    new = [finding for finding in findings if finding.is_new]
    known = [finding for finding in findings if not finding.is_new]
    fit = max(3, (_FINDING_LINES - 2 * len(findings)) // 7)
    # Accepted drift is spelt out only when there is nothing new to look at.
    for title, section, in_full in (("New drift", new, fit), ("Known drift", known, 0 if new else fit)):
        if section:
            screen.heading(f"{title}, by cause", "bold underline")
        for finding in section[:in_full]:
            _in_full(screen, digest, finding, causes.get(finding.cause))
        if section[in_full:]:
            screen.line()
        for finding in section[in_full:]:
            _in_brief(screen, digest, finding)


def _headline(finding: Finding) -> Text:
    cost = f"; {finding.cost}" if finding.cost else ""
    return Text.assemble((finding.name, "bold"), "  ", _tally(finding.verdicts), cost)


def _in_full(screen: _Screen, digest: Digest, finding: Finding, info: CauseInfo | None) -> None:
    screen.line()
    screen.line(_headline(finding))
    paths = f", at {wording.some(finding.paths, 2)}" if finding.paths else ""
    screen.facts([("where", digest.reach(finding, 4) + paths), *excerpt.advice(info)])
    screen.changes(finding.example.cell, finding.example.changes)
    screen.facts(finding.facts())
    screen.repro(finding.example.cell.repro)


def _in_brief(screen: _Screen, digest: Digest, finding: Finding) -> None:
    line = _headline(finding) + Text(f"; {digest.reach(finding, 1)}", "dim")
    if finding.paths:
        longer = line + Text(f"; {wording.some(finding.paths, 1)}", "dim")
        if longer.cell_len <= screen.console.width or not screen.console.is_terminal:
            line = longer
    screen.line(line)
    screen.repro(finding.example.cell.repro)


def _closing(screen: _Screen, report: Report, path: str) -> None:
    failures = [each.replace(THIS_REPORT, path) for each in report.failures]
    for title, messages, status in (("Errors", report.errors, 2), ("Gate failures", failures, 1)):
        if messages:
            screen.heading(title, _STATUS_STYLES[status])
        for message in wording.first(messages, 2 * _MESSAGES):
            for number, line in enumerate(visible.message(message)):
                screen.prose(line, "  | " if number else "  - ")
    screen.line()
    for label in wording.notes(report.run):
        screen.prose(visible.line(label), "Note: ", "dim")
    if report.counts:
        screen.line(f"{wording.plural(report.counts.total(), 'cell')}: ", _tally(report.standings))
    word, reasons = wording.outcome(report)
    screen.line((word, _STATUS_STYLES[report.exit_status]), f": {reasons} (exit status {report.exit_status})")


def show_cell(cell: Cell, causes: dict[str, CauseInfo], console: Console, *, request: bool = True) -> None:
    """One cell in full. Leave its `request` out where that has been shown already."""
    screen = _Screen(console)
    screen.line((visible.line(cell.id), "bold"), ": ", (cell.standing, _VERDICT_STYLES[cell.standing]))
    screen.changes(cell, excerpt.changes(cell, excerpt.FULL))
    screen.facts(excerpt.facts(cell, causes))
    screen.repro(cell.repro)
    for title, body in excerpt.requests(cell) if request else ():
        screen.heading(title)
        screen.line(body)
