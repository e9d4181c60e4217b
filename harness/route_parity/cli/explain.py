"""`repro` and `explore`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from route_parity.cli.options import invocation, run_options, with_stdin_saved
from route_parity.core.errors import ParityError

if TYPE_CHECKING:
    from route_parity.runner.caseload import Caseload
    from route_parity.runner.repro import Found
    from route_parity.runner.settings import Settings
    from route_parity.runner.shrinking import Shrunk

_MOST_OTHERS = 8


def aimed(target: str, settings: "Settings") -> "tuple[Settings, Caseload]":
    from msgspec.structs import replace

    from route_parity.runner.repro import aimed_at

    if target == "-":
        target = with_stdin_saved(replace(settings, requests=("-",))).requests[0]
    return aimed_at(target, with_stdin_saved(settings))


def _write_folder(parent: Path, found: "Found", shrunk: "Shrunk") -> Path:
    """Write the folder for a bug report, and say what of the user's is left in it beside the request."""
    from route_parity.checks.prompt.causes import CATALOG
    from route_parity.reporting import bundle, visible
    from route_parity.runner import sharing

    assert found.routes
    public = sharing.shared(found.session, found.routes, shrunk.cell, found.report.run)
    written = bundle.write_bundle(parent, public.cell, CATALOG, public.run, shrunk.replays, shrunk.one_server)
    for text, files in bundle.files_holding(written, public.private).items():
        click.echo(f"Left in {', '.join(files)}: {public.private[text]}, {visible.line(repr(text))}")
    if sharing.has_own_template(found.session, shrunk.cell.family):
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
    from route_parity.runner.repro import reproduce
    from route_parity.runner.shrinking import shrink

    asked = invocation(flags)
    folder.check_writable(Path(asked.settings.out))
    settings, load = aimed(target, asked.settings)
    with showing_progress() as progress, reproduce(settings, asked.base, load, progress) as found:
        shrunk = shrink(found.session, found.routes, found.cell) if found.routes and found.cell else None
    out, report = console(), found.report
    if found.cell is None or found.routes is None:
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
    written = _write_folder(Path(settings.out), found, shrunk)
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
    from route_parity.runner.options import options_of
    from route_parity.runner.session import open_session
    from route_parity.system.text import replacing

    settings = invocation(flags).settings
    finds = Path(settings.out) / "explored"
    folder.check_writable(Path(settings.out))

    def save(cell: Cell) -> None:
        assert cell.evidence
        comment = f"Drift that no cause explains, on {cell.family} and {cell.release} (seed {seed})."
        with replacing(finds / f"{cell.signature}.yaml") as file:
            file.write(case_file_text("find", wire.loads(cell.evidence.request), comment))

    with showing_progress() as progress, open_session(options_of(settings), progress) as session:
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


COMMANDS = (repro, explore)
