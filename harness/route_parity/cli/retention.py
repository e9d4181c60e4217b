"""`retention`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click

from route_parity.cli.options import invocation, run_options

if TYPE_CHECKING:
    from route_parity.checks.retention.probes import Row

_LEGEND = "u is a user's message. C (a tool call) and A (an answer) keep their reasoning; . loses it."


def _table(rows: Sequence["Row"]) -> Iterator[str]:
    """Releases that agree share a line."""
    from route_parity.checks.retention.probes import PROBES
    from route_parity.reporting import visible

    releases: dict[Row, list[str]] = defaultdict(list)
    for row in rows:
        releases[replace(row, release="")].append(row.release)
    lines = [["family", "route", "releases", *(probe.title for probe in PROBES), "policy"]]
    for row, agreeing in releases.items():
        pictures = ["" if row.kept is None else probe.picture(row.kept) for probe in PROBES]
        remark = row.note if row.unsupported else "" if row.reasons else "the template has no reasoning"
        policy = f"{row.policy} ({remark})" if remark else row.policy
        lines.append([*map(visible.line, [row.family, row.route, " ".join(agreeing), *pictures, policy])])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        yield "  ".join(map(str.ljust, line, widths)).rstrip()


@click.command()
@run_options()
def retention(**flags: Any) -> int:
    """Show which turns' replayed reasoning reaches the model, for each family and route."""
    from route_parity.cli.console import showing_progress
    from route_parity.reporting import visible
    from route_parity.runner.retention import survey

    settings = invocation(flags).settings
    with showing_progress() as progress:
        gate = survey(settings, progress)
    click.echo("\n".join([*_table(gate.rows), "", _LEGEND]))
    for label, messages in (("breach", gate.breaches), ("error", gate.errors)):
        for message in messages:
            click.echo("\n  ".join(visible.message(f"{label}: {message}")))
    return 2 if gate.errors else 1 if gate.breaches else 0


COMMANDS = (retention,)
