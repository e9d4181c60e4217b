"""Check the weightless engine against the whole server on a CPU: `make verify`.

Both get the same built-in cases in the same order. Each route's reading must be the same on both: the
prompt's ids and the reported count, or the refusal word for word.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import click
from msgspec.structs import replace
from rapidfuzz.distance import Prefix

from route_parity.cli.console import showing_progress
from route_parity.core.case import Case
from route_parity.core.errors import ParityError
from route_parity.core.reading import Outcome, Reading
from route_parity.engines.sglang import weightless
from route_parity.runner import plan
from route_parity.runner.caseload import Caseload
from route_parity.runner.opening import open_routes
from route_parity.runner.options import options_of
from route_parity.runner.session import Session
from route_parity.runner.settings import Settings, overridden

KINDS = ("same prompt", "same refusal", "unsupported", "different", "unmeasured")
MOST_SHOWN = 5


def compare(light: Reading, whole: Reading) -> tuple[str, str]:
    """One of KINDS, and what to show if it is a failure."""
    both = (light, whole)
    if failed := [each.message for each in both if each.outcome is Outcome.FAILED]:
        return "unmeasured", failed[0]
    if any(each.outcome is Outcome.UNSUPPORTED for each in both):
        return "unsupported", ""
    if any(each.outcome is Outcome.SERVED and each.ids is None for each in both):
        return "unmeasured", "an engine did not show the prompt"
    if light == whole:
        return "same prompt" if light.outcome is Outcome.SERVED else "same refusal", ""
    start = Prefix.similarity(light.ids or (), whole.ids or ())
    shown = [
        each.message or f"{each.count} tokens; from token {start}: {(each.ids or ())[start : start + 8]}"
        for each in both
    ]
    return "different", f"weightless: {shown[0]}\nwhole:      {shown[1]}"


def readings(session: Session, job: plan.Job, cases: Sequence[Case]) -> list[tuple[Reading, ...]]:
    with open_routes(session, job.slot) as routes:
        return routes.read(cases)


def comparisons(
    light: tuple[Session, plan.Job], whole: tuple[Session, plan.Job], cases: Sequence[Case]
) -> Iterator[tuple[str, str, str]]:
    """For each case and route: its name, its kind, and what to show."""
    with ThreadPoolExecutor(1) as pool:
        theirs = pool.submit(readings, *light, cases)
        ours = readings(*whole, cases)
    for case, left, right in zip(cases, theirs.result(), ours, strict=True):
        for route, *pair in zip(whole[0].route_names, left, right, strict=True):
            yield f"{case.id} on {route}", *compare(*pair)


def summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS)


def verify(settings: Settings) -> Counter[str]:
    # The whole server's templates see the real date.
    weightless.CLOCK = datetime.now().isoformat()
    load, total = Caseload.of(settings), Counter[str]()
    with (
        showing_progress() as progress,
        plan.planned(options_of(settings), settings.cases, load, progress) as (light, light_jobs),
        plan.planned(options_of(replace(settings, engine="cpu")), settings.cases, load, progress) as (whole, jobs),
    ):
        for light_job, job in zip(light_jobs, jobs, strict=True):
            counts, failures = Counter[str](), dict[str, str]()
            for name, kind, shown in comparisons((light, light_job), (whole, job), list(load.at(job.positions))):
                counts[kind] += 1
                if shown:
                    failures.setdefault(shown, name)
            print(f"{job.slot.family} on {job.slot.release}: {summary(counts)}", flush=True)
            for shown, name in list(failures.items())[:MOST_SHOWN]:
                print(f"  {name}", *shown.splitlines(), sep="\n    ")
            total += counts
    return total


def exit_status(total: Counter[str]) -> int:
    """As for `route-parity run`."""
    if total["unmeasured"]:
        return 2
    if total["different"]:
        return 1
    return 0 if total["same prompt"] else 2


@click.command(help=__doc__)
@click.argument("releases", nargs=-1)
@click.option("--family", "families", multiple=True, help="Default: the default families. Repeats.")
@click.option("--case", "cases", multiple=True, help="A glob. Default: all. Repeats.")
@click.option("--routes", multiple=True, help="Default: queued,chat.")
def main(**flags: tuple[str, ...]) -> None:
    try:
        total = verify(overridden(Settings(), {name: given for name, given in flags.items() if given}))
    except ParityError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    print(f"In all: {summary(total)}{'' if total['same prompt'] else '. No prompt was shown to be the same.'}")
    sys.exit(exit_status(total))


if __name__ == "__main__":
    main()
