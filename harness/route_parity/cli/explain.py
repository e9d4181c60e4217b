"""`repro`, `bisect` and `explore`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from route_parity.cli.options import invocation, run_options, with_stdin_saved
from route_parity.core.errors import ParityError

if TYPE_CHECKING:
    from route_parity.core.report import RunInfo
    from route_parity.runner.caseload import Caseload
    from route_parity.runner.open_routes import OpenRoutes
    from route_parity.runner.repro import Shrunk
    from route_parity.runner.settings import Settings

_BISECT_FAMILY = "qwen3.8"
_MOST_OTHERS = 8


def _aimed(target: str, settings: "Settings") -> "tuple[Settings, Caseload]":
    from msgspec.structs import replace

    from route_parity.runner.repro import aimed_at

    if target == "-":
        target = with_stdin_saved(replace(settings, requests=("-",))).requests[0]
    return aimed_at(target, with_stdin_saved(settings))


def _write_folder(parent: Path, rig: "OpenRoutes", shrunk: "Shrunk", run: "RunInfo") -> Path:
    """Write the folder for a bug report, and say what of the user's is left in it beside the request."""
    from route_parity.checks.prompt.causes import CATALOG
    from route_parity.reporting import bundle, visible
    from route_parity.runner import sharing

    public = sharing.shared(rig, shrunk.cell, run)
    written = bundle.write_bundle(parent, public.cell, CATALOG, public.run, shrunk.replays, shrunk.one_server)
    for text, files in bundle.files_holding(written, public.private).items():
        click.echo(f"Left in {', '.join(files)}: {public.private[text]}, {visible.line(repr(text))}")
    if sharing.has_own_template(rig.column.session, shrunk.cell.family):
        click.echo("The prompts hold what the model's own template writes; read them before you share.")
    return written


@click.command()
@click.argument("target", metavar="FILE|CELL-ID")
@run_options()
def repro(target: str, **flags: Any) -> int:
    """Explain one drift, shrink its request, and write a folder for a bug report.

    FILE holds requests in any form that `--requests` reads, or cases; `-` is standard input.
    """
    from msgspec.structs import replace

    from route_parity.checks.prompt.causes import CATALOG
    from route_parity.cli.console import console, showing_progress
    from route_parity.core.cell import Verdict
    from route_parity.core.request_fields import as_shown
    from route_parity.reporting import excerpt, folder, terminal, visible
    from route_parity.runner.invocation import ReproCommand
    from route_parity.runner.repro import reproduce, shrink

    asked = invocation(flags)
    folder.check_writable(Path(asked.settings.out))
    settings, load = _aimed(target, asked.settings)
    with showing_progress() as progress, reproduce(settings, asked.base, load, progress) as found:
        shrunk = shrink(found.rig, found.cell) if found.rig and found.cell else None
    out, report = console(), found.report
    if found.cell is None or found.rig is None:
        if refused := next((cell for cell in report.cells if cell.verdict is Verdict.REFUSED), None):
            terminal.show_cell(as_shown(refused), CATALOG, out, request=False)
            out.print()
        terminal.show_report(report, out)
        return report.exit_status
    terminal.show_cell(as_shown(found.cell), CATALOG, out, request=False)
    if shrunk is None:
        raise ParityError("the drift did not show a second time, so it cannot be shrunk")
    out.print("\nShrunk to the smallest request that drifts the same way:\n", style="bold")
    terminal.show_cell(shrunk.cell, CATALOG, out)
    if shrunk.gave_up:
        click.echo("Shrinking ran out of requests, so this is not the smallest and may hold your text.")
    if values := shrunk.kept_values:
        kept = visible.line(", ".join(map(repr, values)))
        click.echo(f"{len(values)} of your values had to stay; read request.json before you share: {kept}")
    written = _write_folder(Path(settings.out), found.rig, shrunk, report.run)
    click.echo(f"\nFor a bug report: {visible.line(str(written))}")
    others = {cell.causes: cell for cell in report.cells if cell.drifts and cell.causes != found.cell.causes}
    command = ReproCommand(replace(settings, cases=()), asked.base, asked.config)
    for causes, cell in list(others.items())[:_MOST_OTHERS]:
        click.echo(f"\nIt drifts in another way too ({', '.join(causes)}):\n  {visible.command(command(cell.id))}")
    troubles = dict.fromkeys(cell.note for cell in report.cells if report.status_of(cell.verdict) == 2)
    for trouble in (*report.errors, *troubles):
        click.echo(f"\nNot measured: {visible.line(trouble)}")
    left_out = (cell for cell in report.cells if cell.verdict in (Verdict.REFUSED, Verdict.UNSUPPORTED))
    for reason in list(dict.fromkeys(map(excerpt.why_not_compared, left_out)))[:_MOST_OTHERS]:
        click.echo(f"\nNot compared: {visible.line(reason)}")
    return report.exit_status


@click.command()
@click.argument("target", metavar="FILE|CASE")
@run_options()
def bisect(target: str, **flags: Any) -> int:
    """Find the releases at which a request's prompt changes.

    It searches all published releases, or those from the lowest --release to the highest.
    """
    from msgspec.structs import replace
    from packaging.version import Version

    from route_parity.checks.prompt.causes import CATALOG
    from route_parity.cli.console import console, showing_progress
    from route_parity.engines.sglang import releases
    from route_parity.reporting import terminal, visible
    from route_parity.runner import plan
    from route_parity.runner.bisect import bisect as search
    from route_parity.runner.session import Session

    settings, load = _aimed(target, invocation(flags).settings)
    if settings.url or settings.sie or settings.engine != "weightless" or re.search("[=@]", ",".join(settings.routes)):
        raise ParityError("bisect starts a weightless engine per release: give no URL, --sie, --engine or KIND@RELEASE")
    chosen = plan.selectors(settings, load)
    if len(positions := chosen[0].positions) > 1:
        raise ParityError(
            f"bisect takes one request, and {target} has {len(positions)}: name one, as in {load.ids[positions[0]]}"
        )
    settings = plan.narrowed(settings, chosen)
    if not settings.families and not settings.models:
        settings = replace(settings, families=(_BISECT_FAMILY,))
    with showing_progress() as progress, Session(settings, progress) as session:
        if len(session.families) > 1:
            raise ParityError("bisect takes one --family or --model")
        candidates = releases.published(progress)
        if flags["releases"]:
            lowest, *higher = map(Version, session.releases)
            candidates = [each for each in candidates if lowest <= Version(each) <= max(higher, default=Version(each))]
        result = search(session, session.families[0], next(load.at(positions)), candidates)
    out = console()
    for cell in result.changes:
        out.print(f"The prompt changes at {cell.release}", style="bold")
        terminal.show_cell(cell, CATALOG, out, request=False)
        out.print()
    at = ", ".join(cell.release for cell in result.changes)
    click.echo(
        f"On {session.families[0]}, the prompt "
        + (f"changes at {at}." if at else "is the same on all that were tried.")
    )
    click.echo(f"Tried: {', '.join(result.tried)}")
    if result.not_tried:
        click.echo(f"Not tried, since the releases on both sides agree: {', '.join(result.not_tried)}")
    for release, reason in result.unusable.items():
        click.echo(f"Could not try {release}: {visible.line(reason)}")
    return 2 if result.failed else int(bool(result.changes))


@click.command()
@click.option("--seed", type=int, default=0, help="The same seed gives the same requests. Default: 0.")
@click.option("--budget", type=click.FloatRange(0), default=120, metavar="SECONDS", help="Default: 120.")
@run_options()
def explore(seed: int, budget: float, **flags: Any) -> int:
    """Generate requests, and write each drift that no cause explains as a case file."""
    from route_parity.checks.prompt.causes import CATALOG
    from route_parity.cli.console import console, showing_progress
    from route_parity.core import wire
    from route_parity.core.cell import Cell, Verdict
    from route_parity.core.report import status_of
    from route_parity.reporting import folder, terminal, visible
    from route_parity.requests.catalog import case_file_text
    from route_parity.runner.explore import explore as search
    from route_parity.runner.session import Session
    from route_parity.system.text import replacing

    settings = invocation(flags).settings
    finds = Path(settings.out) / "explored"
    folder.check_writable(Path(settings.out))

    def save(cell: Cell) -> None:
        assert cell.evidence
        comment = f"Drift that no cause explains, on {cell.family} and SGLang {cell.release} (seed {seed})."
        with replacing(finds / f"{cell.signature}.yaml") as file:
            file.write(case_file_text("find", wire.loads(cell.evidence.request), comment))

    with showing_progress() as progress, Session(settings, progress) as session:
        result = search(session, seed, budget, save)
    for signature, cell in result.finds.items():
        terminal.show_cell(cell, CATALOG, console())
        click.echo(f"Written to {finds / signature}.yaml\n")
    for trouble in sorted(result.troubles)[:_MOST_OTHERS]:
        click.echo(f"Not measured: {visible.line(trouble)}")
    counts = ", ".join(f"{number:,} {verdict}" for verdict, number in result.verdicts.most_common())
    click.echo(f"{result.requests:,} requests from seed {seed}: {counts}.")
    click.echo(f"{result.unexplained:,} cells are unexplained, in {len(result.finds)} case files.")
    compared = result.verdicts[Verdict.MATCH] + result.verdicts[Verdict.DRIFT]
    unmeasured = any(status_of(verdict, settings.evidence) == 2 for verdict in result.verdicts)
    return 2 if unmeasured or not compared else int(bool(result.unexplained))


COMMANDS = (repro, bisect, explore)
