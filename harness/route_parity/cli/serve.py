"""`serve`."""

import time
from typing import Any

import click

from route_parity.cli.options import invocation, run_options
from route_parity.core.errors import EngineError, ParityError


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
    from msgspec import structs

    from route_parity.cli.console import showing_progress
    from route_parity.engines.registry import DEFAULT
    from route_parity.runner.opening import note_hidden_kwargs
    from route_parity.runner.options import options_of
    from route_parity.runner.session import open_session
    from route_parity.runner.settings import Settings

    asked = invocation(flags).settings
    settings = Settings(**{name: getattr(asked, name) for name in flags if name != "config"})
    settings = structs.replace(settings, releases=settings.releases or DEFAULT.project.locked[-1:])
    with showing_progress() as progress, open_session(options_of(settings), progress) as session:
        if len(session.slots) > 1:
            raise ParityError("a server has one model and one release: give one --family or --model, and one --release")
        family, host = session.library.family(session.families[0]), session.placement.as_given[0]
        if reason := host.launcher.lacks(family, host.build):
            raise ParityError(reason)
        note_hidden_kwargs(session, family, host)
        with host.launcher.serve_alone(family, host.build, port) as server:
            tokenizer = "a stand-in tokenizer" if family.stand_in else "its own tokenizer"
            click.echo(f"Serving {server.model} on {host.build.title}, with {tokenizer}, at {server.endpoint.name}")
            click.echo("There is no model: each reply's text is the prompt's ids. Stop with Ctrl-C.")
            while not (trouble := server.trouble()):
                time.sleep(0.5)
            raise EngineError(trouble)


COMMANDS = (serve,)
