"""`serve`, `list` and `cache`."""

import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from route_parity.cli.options import invocation, run_options
from route_parity.core.errors import EngineError, ParityError

if TYPE_CHECKING:
    from route_parity.runner.settings import Settings


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=30000, help="Default: 30000. 0 picks a free one.")
@run_options(
    "families",
    "models",
    "releases",
    "family_paths",
    "real_models",
    "trust_remote_code",
    "server_args",
    "template_kwargs",
    "fix",
)
def serve(port: int, **flags: Any) -> int:
    """Leave a weightless SGLang running on loopback, until stopped."""
    from dataclasses import replace

    from msgspec import structs

    from route_parity.cli.console import showing_progress
    from route_parity.engines.releases import DEFAULT_RELEASES
    from route_parity.engines.weightless import Weightless
    from route_parity.routes.kinds import older
    from route_parity.runner.session import Session
    from route_parity.runner.settings import Settings

    asked = invocation(flags).settings
    settings = Settings(**{name: getattr(asked, name) for name in flags if name != "config"})
    settings = structs.replace(settings, releases=settings.releases or DEFAULT_RELEASES[-1:])
    with showing_progress() as progress, Session(settings, progress) as session:
        if len(session.families) > 1 or len(session.releases) > 1:
            raise ParityError("a server has one model and one release: give one --family or --model, and one --release")
        family, release = session.family(session.families[0]), session.releases[0]
        if reason := family.unsupported_on(release):
            raise ParityError(reason)
        if family.template_kwargs:
            if older(release, "0.5.17"):
                raise ParityError("SGLang has no default template kwargs before 0.5.17: send them in each request")
            defaults = ("--default-chat-template-kwargs", json.dumps(family.template_kwargs))
            family = replace(family, server_args=(*family.server_args, *defaults))
        assert isinstance(session.engine, Weightless)
        with session.engine.serve(family, release, port=port) as server:
            tokenizer = "a stand-in tokenizer" if family.stand_in else "its own tokenizer"
            click.echo(f"Serving {server.model} on SGLang {release}, with {tokenizer}, at {server.endpoint.name}")
            click.echo("There is no model: each reply's text is the prompt's ids. Stop with Ctrl-C.")
            while not (trouble := server.trouble()):
                time.sleep(0.5)
            raise EngineError(trouble)


def _rows(what: str, settings: "Settings") -> Iterator[tuple[str, str]]:
    if what == "cases":
        from route_parity.cases.catalog import load_cases
        from route_parity.files.places import BUILTIN_CASES

        yield from ((case.id, "") for case in load_cases([BUILTIN_CASES, *map(Path, settings.case_paths)]))
    elif what == "families":
        from route_parity.families.manifest import DEFAULT_FAMILIES, load_manifests

        for name, manifest in load_manifests([Path(folder) for folder in settings.family_paths]).items():
            notes = [manifest.model, *["default"] * (name in DEFAULT_FAMILIES)]
            yield (
                name,
                ", ".join(notes + [f"from SGLang {manifest.oldest_release}"] * bool(manifest.oldest_release)),
            )
    elif what == "releases":
        from route_parity.engines.releases import DEFAULT_RELEASES, OLDEST

        yield from ((release, "default") for release in DEFAULT_RELEASES)
        yield "latest", f"or any other release from {OLDEST} on"
    elif what == "routes":
        from route_parity.routes.kinds import KINDS

        yield from ((name, kind.summary) for name, kind in KINDS.items())
    else:
        from route_parity.analysis.causes import CATALOG

        yield from ((name, cause.explanation) for name, cause in CATALOG.items())


def _table(rows: Iterable[tuple[str, str]], indent: str = "") -> str:
    listed = list(rows)
    width = max((len(name) for name, _ in listed), default=0)
    return "\n".join(f"{indent}{name:<{width}}  {text}".rstrip() for name, text in listed)


@click.command("list")
@click.argument("what", type=click.Choice(["cases", "families", "releases", "routes", "causes"]), required=False)
@run_options("case_paths", "family_paths")
def list_(what: str | None, **flags: Any) -> None:
    """Show the cases, families and releases, or one kind of thing alone."""
    settings = invocation(flags).settings
    if what:
        click.echo(_table(_rows(what, settings)))
        return
    for each in ("cases", "families", "releases"):
        click.echo(f"{each.title()}\n{_table(_rows(each, settings), '  ')}")


@click.command()
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
@click.argument("globs", nargs=-1, metavar="[GLOB]...")
def cache(action: str, globs: tuple[str, ...]) -> None:
    """Show or clear cached environments and model folders: all, or those whose name matches."""
    from fnmatch import fnmatchcase

    from route_parity.files import cache as folders
    from route_parity.files.places import cache_root

    chosen = [each for each in folders.entries() if any(fnmatchcase(each.name, f"{glob}*") for glob in globs or "*")]
    sizes = {folder: folders.size(folder) for folder in chosen}
    rows = [(str(folder.relative_to(cache_root())), f"{size / 1e6:>6,.0f} MB") for folder, size in sizes.items()]
    for folder in chosen if action == "clear" else ():
        folders.remove(folder)
    total = f"{sum(sizes.values()) / 1e6:,.0f} MB {'removed from' if action == 'clear' else 'in'} {cache_root()}"
    click.echo("\n".join(filter(None, [_table(rows), total])))


COMMANDS = (serve, list_, cache)
