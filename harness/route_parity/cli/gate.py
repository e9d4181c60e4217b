"""`run`, `report` and `accept`."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from route_parity.cli.options import invocation, run_options, with_stdin_saved
from route_parity.core.errors import ParityError

if TYPE_CHECKING:
    from route_parity.core.report import Report


def _publish(report: "Report", earlier: "Report | None", out: Path) -> int:
    from route_parity.cli.console import console
    from route_parity.gate.merge import compared
    from route_parity.reporting import folder, terminal

    report = compared(report, earlier) if earlier else report
    folder.write_reports(report, out)
    terminal.show_report(report, console(), saved_as=out / folder.REPORT)
    click.echo(f"Reports: {out / 'report.html'}, with report.json, junit.xml and summary.md")
    return report.exit_status


def _earlier(previous: Path, out: Path) -> "Report | None":
    """The report that `--previous` names. A run that failed since has set it aside, and written none."""
    from route_parity.reporting import folder, stored

    file = previous / folder.REPORT if previous.is_dir() or previous.resolve() == out.resolve() else previous
    if not file.exists() and folder.set_aside_as(file).exists():
        return stored.load(folder.set_aside_as(file))
    if not file.exists() and file.resolve() == (out / folder.REPORT).resolve():
        click.echo(f"There is no {file} yet, so this run is compared with none.", err=True)
        return None
    return stored.load(file)


def _set_last_reports_aside(flags: dict[str, Any]) -> None:
    from route_parity.reporting import folder
    from route_parity.runner.settings import config_path, load_config

    out = "reports"
    with suppress(ParityError):
        out = load_config(config_path(flags.get("config"))).out
    folder.set_aside(Path(flags.get("out") or out))


class _Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A mistyped flag is a failed run too."""
        try:
            return super().parse_args(ctx, list(args))
        except click.UsageError:
            lenient = click.Context(self, resilient_parsing=True, ignore_unknown_options=True)
            _set_last_reports_aside(
                {
                    name: value
                    for name, value in self.make_parser(lenient).parse_args(args)[0].items()
                    if isinstance(value, str)
                }
            )
            raise


@click.command(cls=_Run)
@run_options()
def run(**flags: Any) -> int:
    """Send a matrix of requests through the routes, and show where the prompts differ."""
    from route_parity.reporting import folder

    try:
        asked = invocation(flags)
        earlier = _earlier(Path(asked.settings.previous), Path(asked.settings.out)) if asked.settings.previous else None
    finally:
        _set_last_reports_aside(flags)
    out = Path(asked.settings.out)
    folder.check_writable(out)

    from route_parity.cli.console import showing_progress
    from route_parity.runner import run as runner
    from route_parity.system.logs import SERVER_LOGS, clear_logs

    clear_logs(out / SERVER_LOGS)
    try:
        with showing_progress() as progress:
            settings = with_stdin_saved(asked.settings)
            made = runner.run(settings, asked.base, config=asked.config, progress=progress, logs=out / SERVER_LOGS)
    except runner.Interrupted as interrupted:
        _publish(interrupted.report, None, out)
        raise
    return _publish(made, earlier, out)


@click.command()
@click.argument("reports", nargs=-1, required=True, type=Path, metavar="REPORT.json...")
@click.option("--previous", type=Path, metavar="REPORT", help="Show what is new, fixed and changed since this one.")
@click.option("--known", type=Path, metavar="FILE", help="Judge the drift again under this file.")
@click.option("--out", type=Path, default="reports", metavar="DIR", help="Where to write. Default: reports.")
def report(reports: tuple[Path, ...], previous: Path | None, known: Path | None, out: Path) -> int:
    """Render a saved report again, merge shards, or compare two runs."""
    from route_parity.gate import known as known_drift
    from route_parity.gate.merge import judged_again, merged
    from route_parity.reporting import folder, stored

    try:
        whole = merged([stored.load(path) for path in reports])
        earlier = _earlier(previous, out) if previous else None
        whole = judged_again(whole, known_drift.load(known)) if known else whole
    except ParityError:
        # What is about to be read again stays where it is.
        if not any(out.resolve() in (path.resolve(), path.resolve().parent) for path in reports):
            folder.set_aside(out)
        raise
    folder.set_aside(out)
    return _publish(whole, earlier, out)


@click.command()
@click.argument("report", type=Path, metavar="REPORT.json")
@click.option("--reason", metavar="TEXT", help="Why this is acceptable.")
@click.option("--link", metavar="URL", help="Where it is tracked.")
@click.option("--expires", type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="Its last day.")
@click.option(
    "--prune",
    is_flag=True,
    help="Remove entries that have expired or whose drift is gone, and records of requests that are gone.",
)
@run_options("known")
def accept(
    report: Path, reason: str | None, link: str | None, expires: datetime | None, prune: bool, **flags: Any
) -> int:
    """Add a report's drift to a known-drift file, and record its prompts in the baseline beside that."""
    from route_parity.core.cell import Verdict
    from route_parity.gate.accept import accept as write_entries
    from route_parity.reporting import stored, visible

    known = invocation(flags).settings.known
    if not known:
        raise ParityError("name the known-drift file with --known")
    saved = stored.load(report)
    result = write_entries(saved, Path(known), reason, link=link, expires=expires and expires.date(), prune=prune)
    lines = [
        f"{sign} {entry}"
        for sign, entries in (("-", result.pruned), ("~", result.tightened), ("+", result.added))
        for entry in entries
    ]
    lines += result.stale
    lines.append(
        f"{known}: {len(result.added)} added, {len(result.tightened)} tightened, {len(result.pruned)} removed."
    )
    if result.baseline:
        lines.append(f"{result.baseline}: {result.recorded:,} cells recorded, {result.forgotten:,} removed.")
    if saved.gate is None:
        lines.append("This report holds no forms and no prompts to record. Run again, and accept that report too.")
    click.echo("\n".join(visible.line(each, 1000) for each in lines))
    if unmeasured := saved.counts[Verdict.UNMEASURED]:
        click.echo(f"{unmeasured:,} cells were not measured, and no entry can accept those.")
    return 0


COMMANDS = (run, report, accept)
