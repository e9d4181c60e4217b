"""Phrases that every format shares. Each is safe to show as it is."""

import re
from collections.abc import Iterable, Mapping, Sequence

from route_parity.core.cell import CHANGED, UNCOMPARED, Answers, Cell, Verdict
from route_parity.core.report import BuildInfo, BuildKind, Report, RunInfo
from route_parity.reporting import visible

ALARMING: tuple[str, ...] = (Verdict.UNMEASURED, Verdict.DRIFT, CHANGED, UNCOMPARED, Verdict.SAME_COUNT)
WORST_FIRST = (*ALARMING, Verdict.KNOWN, Verdict.MATCH, Verdict.REFUSED, Verdict.UNSUPPORTED)
CODE = re.compile("`([^`]+)`")
"""Splits a sentence into words and code, in turn."""
NOTHING_COMPARED = "No cell was compared, so this run shows nothing."
_BUILD_KINDS = {
    BuildKind.RELEASE: "as published",
    BuildKind.CHECKOUT: "from a checkout",
    BuildKind.WHEEL: "from a wheel",
    BuildKind.GIT: "from a git revision",
    BuildKind.ENVIRONMENT: "from an existing environment",
}


def plural(count: int, noun: str, nouns: str = "") -> str:
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def some(names: Sequence[str], limit: int) -> str:
    shown = ", ".join(visible.line(name, 200) for name in names[:limit])
    return f"{shown} and {len(names) - limit:,} more" if len(names) > limit else shown


def first(messages: Sequence[str], limit: int) -> list[str]:
    rest = len(messages) - limit
    return [*messages[:limit], *([f"… and {rest:,} more, in report.json"] if rest > 0 else [])]


def tally(counts: Mapping[str, int], verdicts: Iterable[str] = WORST_FIRST) -> str:
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in verdicts if counts.get(verdict))


def token_unit(stand_in: bool) -> str:
    return "stand-in tokens" if stand_in else "tokens"


def signed(number: int) -> str:
    return f"{number:+,}" if number else "0"


def token_counts(cell: Cell) -> str:
    """Both reported counts, or nothing if there is neither."""
    if cell.prompt_tokens == (None, None):
        return ""
    counts = ", ".join(
        f"{visible.line(route)} {'none' if count is None else f'{count:,}'}"
        for route, count in zip(cell.routes, cell.prompt_tokens, strict=True)
    )
    delta = f" ({cell.token_delta:+,})" if cell.token_delta else ""
    return counts + delta + (", by a stand-in tokenizer" if cell.stand_in else "")


def moved(facts: Sequence[str]) -> str:
    return visible.line("; ".join(facts) or "none of template, tokenizer, build and flags, so the server itself", 1000)


def answer(answers: Answers) -> str:
    if not answers.repeatable:
        return "a route did not repeat its own output, so the outputs show nothing"
    if answers.part_at is None:
        return "both routes gave the same output"
    return f"the outputs part after {plural(answers.part_at, 'character')}"


def subject(run: RunInfo) -> str:
    """What was compared with what."""
    shard = f", shard {run.shard.index} of {run.shard.count}" if run.shard else ""
    return visible.line(f"{', '.join(run.routes[1:])} against {run.routes[0]} (engine: {run.engine}{shard})")


def outcome(report: Report) -> tuple[str, str]:
    """One word for the exit status, and the reasons for it."""
    counts = report.standings
    reasons = {
        plural(len(report.errors), "error"): bool(report.errors),
        "nothing was compared": report.compared_nothing,
        f"{plural(counts[Verdict.UNMEASURED], 'cell')} unmeasured": counts[Verdict.UNMEASURED],
        f"new drift in {plural(counts[Verdict.DRIFT], 'cell')}": counts[Verdict.DRIFT],
        f"{plural(counts[CHANGED], 'cell')} changed": counts[CHANGED],
        f"{plural(counts[UNCOMPARED], 'cell')} not compared": counts[UNCOMPARED],
        plural(len(report.failures), "gate failure"): bool(report.failures),
    }
    said = [reason for reason, holds in reasons.items() if holds]
    if report.exit_status == 0:
        said.append("no new drift" if counts[Verdict.KNOWN] else "no drift")
    if counts[Verdict.SAME_COUNT]:
        said.append(f"{plural(counts[Verdict.SAME_COUNT], 'cell')} compared by token count alone")
    return ("Passed", "Failed", "Incomplete")[report.exit_status], "; ".join(said)


def _build(build: BuildInfo) -> str:
    parts = [f"{build.engine} {build.version or 'of unknown version'}", _BUILD_KINDS[build.kind]]
    if build.commit:
        parts.append(f"commit {build.commit[:10]}" + (" with uncommitted edits" if build.dirty else ""))
    return ", ".join(parts)


def notes(run: RunInfo) -> list[str]:
    """What a reader of any report must know: what the user's own builds were, and what stood in for what."""
    own = {label: build for label, build in run.builds.items() if build.kind is not BuildKind.RELEASE}
    return [*(f"{label} is {_build(build)}, code {build.sha256[:12]}." for label, build in own.items()), *run.labels]


def provenance(run: RunInfo, families: Iterable[str]) -> list[tuple[str, str]]:
    """The versions, hashes and flags that someone needs to get the same prompts."""

    def listed(values: Mapping[str, object]) -> str:
        return ", ".join(f"{name} {value}" for name, value in values.items())

    rows = [("started", run.started), ("engine", run.engine), ("versions", listed(run.versions))]
    rows += [(f"build {label}", f"{_build(build)}, sha256 {build.sha256}") for label, build in run.builds.items()]
    rows += [(f"environment {name}", listed(packages)) for name, packages in run.environments.items()]
    rows.append(("flags", listed(run.flags)))
    for name in families:
        if family := run.families.get(name):
            tokenizer = f"sha256 {family.tokenizer_sha256}" if family.tokenizer_sha256 else "the server's own"
            rows += [
                (f"{name} model", family.model),
                (f"{name} template", f"sha256 {family.template_sha256}"),
                (f"{name} tokenizer", tokenizer + (" (a stand-in)" if family.stand_in else "")),
                (f"{name} server flags", " ".join(family.server_args)),
                (f"{name} template kwargs", listed(family.template_kwargs)),
            ]
    return [(visible.line(name), visible.line(value, 1000)) for name, value in rows if value]
