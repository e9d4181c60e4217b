"""`list` and `cache`: what is built in, and what has been fetched."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from route_parity.cli.options import invocation, run_options

if TYPE_CHECKING:
    from route_parity.runner.settings import Settings


def _rows(what: str, settings: "Settings") -> Iterator[tuple[str, str]]:
    if what == "cases":
        from route_parity.requests.catalog import load_cases
        from route_parity.system.places import BUILTIN_CASES

        yield from ((case.id, "") for case in load_cases([BUILTIN_CASES, *map(Path, settings.case_paths)]))
    elif what == "families":
        from route_parity.models.manifest import DEFAULT_FAMILIES, load_manifests

        for name, manifest in load_manifests([Path(folder) for folder in settings.family_paths]).items():
            notes = [manifest.model]
            if name in DEFAULT_FAMILIES:
                notes.append("default")
            if manifest.oldest_release:
                notes.append(f"from SGLang {manifest.oldest_release}")
            yield name, ", ".join(notes)
    elif what == "releases":
        from route_parity.engines.registry import DEFAULT

        yield from ((release, "default") for release in DEFAULT.project.locked)
        yield "latest", f"or any other release from {DEFAULT.project.oldest} on"
    elif what == "routes":
        from route_parity.engines.registry import KINDS

        yield from ((name, kind.summary) for name, kind in KINDS.items())
    else:
        from route_parity.checks.prompt.causes import CATALOG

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

    from route_parity.system import cache as folders
    from route_parity.system.places import cache_root

    chosen = [each for each in folders.entries() if any(fnmatchcase(each.name, f"{glob}*") for glob in globs or "*")]
    sizes = {folder: folders.size(folder) for folder in chosen}
    rows = [(str(folder.relative_to(cache_root())), f"{size / 1e6:>6,.0f} MB") for folder, size in sizes.items()]
    if action == "clear":
        for folder in chosen:
            folders.remove(folder)
    total = f"{sum(sizes.values()) / 1e6:,.0f} MB {'removed from' if action == 'clear' else 'in'} {cache_root()}"
    click.echo("\n".join(filter(None, [_table(rows), total])))


COMMANDS = (list_, cache)
