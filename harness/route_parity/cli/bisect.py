"""`bisect`."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from route_parity.cli.explain import aimed
from route_parity.cli.options import invocation, run_options
from route_parity.core.errors import ParityError

if TYPE_CHECKING:
    from route_parity.runner.bisect import Bisection

_FAMILY = "qwen3.8"
_MOST_NAMED = 40


def _show(result: "Bisection", family: str) -> None:
    from route_parity.checks.prompt.causes import CATALOG
    from route_parity.cli.console import console
    from route_parity.reporting import terminal, visible, wording

    out = console()
    for change in result.changes:
        click.echo(click.style(f"The prompt changes at {visible.line(change.step.title)}", bold=True))
        if change.suspects:
            click.echo(f"or at one before it that could not be tried: {', '.join(s.label for s in change.suspects)}")
        terminal.show_cell(change.cell, CATALOG, out, request=False)
        out.print()
    if result.changes:
        click.echo(f"On {family}, the prompt changes at {', '.join(each.step.label for each in result.changes)}.")
    else:
        click.echo(f"On {family}, the prompt is the same on all that were tried.")
    click.echo(f"Tried: {', '.join(step.label for step in result.tried)}")
    if result.not_tried:
        labels = wording.some([step.label for step in result.not_tried], _MOST_NAMED)
        click.echo(f"Not tried, since the builds on both sides agree: {labels}")
    for step, reason in result.unusable.items():
        # A log ends with its cause.
        click.echo(f"Could not try {step.label}: {visible.line(reason.splitlines()[-1])}")


@click.command()
@click.argument("target", metavar="FILE|CASE")
@run_options()
def bisect(target: str, **flags: Any) -> int:
    """Find the releases or commits at which a request's prompt changes.

    It searches all published releases, those from the lowest --release to the highest, or the commits between two
    --release git+URL@REVISION.
    """
    from route_parity.cli.console import showing_progress
    from route_parity.runner import plan
    from route_parity.runner.bisect import bisect as search
    from route_parity.runner.history import history
    from route_parity.runner.options import options_of
    from route_parity.runner.session import open_session

    settings, load = aimed(target, invocation(flags).settings)
    options = options_of(settings)
    if options.url or options.sie or options.launch.whole or any(route.pinned for route in options.routes):
        raise ParityError("bisect starts a weightless engine per build: give no URL, --sie, --engine or KIND@BUILD")
    chosen = plan.selectors(settings.cases, options, load)
    positions = chosen[0].positions
    if len(positions) > 1:
        raise ParityError(
            f"bisect takes one request, and {target} has {len(positions)}: name one, as in {load.ids[positions[0]]}"
        )
    # The config file's releases are those of a run, and do not bound the search.
    ends = options.builds if flags["releases"] else ()
    options = replace(plan.narrowed(options, chosen), builds=ends)
    if not options.families and not options.models.models:
        options = replace(options, families=(_FAMILY,))
    with (
        tempfile.TemporaryDirectory() as scratch,
        showing_progress() as progress,
        open_session(options, progress) as session,
    ):
        if len(session.families) > 1:
            raise ParityError("bisect takes one --family or --model")
        steps = history(ends, session.placement.as_given, Path(scratch), progress)
        result = search(session, session.families[0], next(load.at(positions)), steps)
    _show(result, session.families[0])
    if result.failed:
        return 2
    return 1 if result.changes else 0


COMMANDS = (bisect,)
