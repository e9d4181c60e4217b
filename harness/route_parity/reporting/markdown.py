"""summary.md, for a pull-request comment or a job summary, and the bug report of one cell."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from typing import TextIO

from route_parity.core.cell import Cell
from route_parity.core.report import CauseInfo, Report, RunInfo
from route_parity.reporting import excerpt, visible, wording
from route_parity.reporting.digest import BaselineEdit, Digest, Finding, Row, digest_of
from route_parity.reporting.posting import for_posting

# A GitHub comment holds 65,536 characters. The rest is left for whoever posts it.
LIMIT = 60_000
_MESSAGES = 10
_FINDINGS = 40
_OPEN_FINDINGS = 3
_CUT = "This summary is cut short to fit a comment. report.html and report.json have the rest."
_ICONS = ("✅", "❌", "⚠️")


def _ticks(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    """Only in code does GitHub leave @names, #numbers and links alone, so users' text always goes in it."""
    ticks = _ticks(text, 1)
    pad = " " if "`" in text or text != text.strip() else ""
    return f"{ticks}{pad}{text}{pad}{ticks}" if text else ""


def _block(lines: Iterable[str], language: str = "text") -> str:
    text = "\n".join(lines)
    return f"{_ticks(text, 3)}{language}\n{text}\n{_ticks(text, 3)}"


def _prose(text: str) -> str:
    """One of this tool's own sentences, in which only `code` is markup."""
    parts = wording.CODE.split(visible.line(text, 1000))
    return "".join(
        _code(part) if number % 2 else re.sub(r"[\\`*_\[\]<>&~$#@!]", r"\\\g<0>", part)
        for number, part in enumerate(parts)
    )


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def _facts(facts: Iterable[excerpt.Fact]) -> Iterator[str]:
    if lines := [excerpt.labelled(fact) for fact in facts]:
        yield _block(lines)


def _diff(sides: tuple[str, str], changes: excerpt.Excerpt) -> Iterator[str]:
    if not changes.hunks:
        return
    lines = [f"--- {visible.line(sides[0])}", f"+++ {visible.line(sides[1])}"]
    for hunk in changes.hunks:
        for sign, absent in (("-", "other"), ("+", "reference")):
            lines.append(f"{sign} " + "".join(text for side, text in hunk if side != absent))
    yield _block([*lines, f"  {changes.rest}"] if changes.left_out else lines, "diff")


def _advice(info: CauseInfo | None) -> str:
    return f"{_prose(info.explanation)} **Remedy:** {_prose(info.remedy)}" if info else ""


def _grid(digest: Digest) -> str:
    def square(row: Row, release: str) -> str:
        total = digest.counts(row, release).total()
        said = [(verdict, f"{count:,}/{total:,} {verdict}") for verdict, count in digest.glance(row, release)]
        return "<br>".join(f"**{text}**" if v in wording.ALARMING else text for v, text in said) or "-"

    releases = digest.releases
    rows = ([_code(digest.label(row)), *(square(row, r) for r in releases)] for row in digest.rows)
    return _table(["family", *(_code(visible.line(release)) for release in releases)], rows)


def _finding(digest: Digest, finding: Finding, info: CauseInfo | None, *, is_open: bool) -> str:
    cell = finding.example.cell
    # Markdown is not read inside <summary>, so this one line is HTML.
    title = f"<code>{escape(finding.name)}</code>: {wording.tally(finding.verdicts)}"
    title += f"; {finding.cost}" if finding.cost else ""
    paths = f", at {_code(wording.some(finding.paths, 3))}" if finding.paths else ""
    blocks = [
        f"<details{' open' * is_open}><summary>{title}</summary>",
        f"In {_code(digest.reach(finding, 8))}{paths}. {_advice(info)}".rstrip(),
        *_diff(cell.routes, finding.example.changes),
        *_facts(finding.facts()),
        *([_block([visible.command(cell.repro)], "sh")] if cell.repro else []),
        "</details>",
    ]
    return "\n\n".join(blocks)


def _edit(digest: Digest, edit: BaselineEdit) -> str:
    moved = wording.moved(list(edit.moved))
    blocks = [
        f"{_code(edit.title)} in {_code(digest.reach(edit, 8))}. What moved: {_code(moved)}.",
        *_diff(("accepted", "now"), excerpt.Excerpt([edit.hunk], 0)),
        *_facts(edit.refusals),
        *([_block([visible.command(edit.repro)], "sh")] if edit.repro else []),
    ]
    return "\n\n".join(blocks)


def _summary(report: Report, digest: Digest) -> Iterator[str]:
    """Blocks that each stand alone, the most pressing first."""
    word, reasons = wording.outcome(report)
    yield f"## {_ICONS[report.exit_status]} route-parity {word.lower()}: {reasons}"
    if report.changes:
        yield f"### Since the run of {_code(visible.line(report.changes.since))}"
        items = [f"- {_prose(change.summary)}: {_code(wording.some(change.ids, 5))}" for change in digest.changes]
        yield "\n".join(items) or "Nothing changed."
    cells = wording.plural(report.counts.total(), "cell")
    yield f"{cells} of {_code(wording.subject(report.run))}: {wording.tally(report.standings) or 'none'}."
    for label in wording.notes(report.run):
        yield f"> Note: {_prose(label)}"
    for title, messages in (("Errors", report.errors), ("Gate failures", report.failures)):
        if messages:
            yield f"### {title}"
            yield _block(line for text in wording.first(messages, _MESSAGES) for line in visible.message(text, 1000))
    if digest.grid:
        yield _grid(digest)
    findings, notes, edits = digest.findings, digest.notes, digest.edits
    if edits:
        yield "### Changed since it was accepted"
    for edit in edits[:_FINDINGS]:
        yield _edit(digest, edit)
    if notes:
        yield "### Prompts not compared"
    for note, group in notes[:_MESSAGES]:
        yield f"**{wording.tally(group.verdicts)}** in {_code(digest.reach(group, 4))}\n\n{_block([note])}"
    if digest.answers:
        yield f"### Does it change the answer?\n\n{digest.answers}"
        if digest.parted:
            yield from _facts([("example", visible.line(digest.parted.id)), *excerpt.answers(digest.parted)])
    for title, is_new in (("New drift", True), ("Known drift", False)):
        section = [finding for finding in findings[:_FINDINGS] if finding.is_new == is_new]
        if section:
            yield f"### {title}, by cause"
        for number, finding in enumerate(section):
            is_open = is_new and number < _OPEN_FINDINGS
            yield _finding(digest, finding, report.causes.get(finding.cause), is_open=is_open)
    if rest := digest.rest(findings[_FINDINGS:], notes[_MESSAGES:], edits[_FINDINGS:]):
        yield rest


def write(report: Report, out: TextIO) -> None:
    report = for_posting(report)
    room = LIMIT - len(_CUT) - 1
    is_cut = False
    for block in _summary(report, digest_of(report)):
        size = len(block.encode()) + 2
        if size > room:
            is_cut = True
        else:
            room -= size
            out.write(f"{block}\n\n")
    if is_cut:
        out.write(f"{_CUT}\n")


def bug_report(cell: Cell, causes: dict[str, CauseInfo], run: RunInfo) -> str:
    """An issue's text for one cell, to sit in a folder beside `reproduce.sh`."""
    reference, other = (_code(visible.line(route)) for route in cell.routes)
    engine = f"{run.builds[cell.release].engine} " if cell.release in run.builds else ""
    where = f"{_code(visible.line(cell.family))} on {engine}{_code(visible.line(cell.release))}"
    relation = "differs from" if cell.drifts else f"({cell.verdict}) against"
    seen = list(excerpt.observations(cell))
    if counts := wording.token_counts(cell):
        seen.append(("tokens", counts))
    blocks = [
        f"# {other} {relation} {reference} for one request: {where}",
        "## What happens",
        f"One request was sent through two routes. {reference} is the reference, and {other} should give"
        " the model the same prompt and report the same `prompt_tokens`.",
        *_diff(cell.routes, excerpt.changes(cell, excerpt.FULL)),
        *_facts([*seen, *excerpt.answers(cell)]),
    ]
    items = []
    for cause, summary in excerpt.cause_summaries(cell):
        named = ", ".join(_code(part) for part in (visible.line(cause), summary) if part)
        items.append(f"- {named}. {_advice(causes.get(cause))}")
    if items:
        blocks += ["## Causes", "\n".join(items)]
    for title, body in excerpt.requests(cell):
        blocks += [f"## {title}", _block([body], "json")]
    blocks += ["## To reproduce", "`reproduce.sh`, beside this file, shows it with curl alone."]
    if cell.repro:
        blocks += ["With route-parity:", _block([visible.command(cell.repro)], "sh")]
    versions = ([_code(name), _code(value)] for name, value in wording.provenance(run, [cell.family]))
    blocks += ["## Versions", _table(["what", "value"], versions)]
    blocks += [f"> Note: {_prose(label)}" for label in run.labels]
    return "\n\n".join(blocks) + "\n"
