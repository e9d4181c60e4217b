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
    from dataclasses import replace

    from msgspec import structs

    from route_parity.cli.console import showing_progress
    from route_parity.engines.sglang.flags import with_template_defaults
    from route_parity.engines.sglang.releases import DEFAULT_RELEASES
    from route_parity.engines.sglang.weightless import Weightless
    from route_parity.runner.route_specs import older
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
            family = replace(family, server_args=with_template_defaults(family.server_args, family.template_kwargs))
        assert isinstance(session.engine, Weightless)
        with session.engine.serve(family, release, port=port) as server:
            tokenizer = "a stand-in tokenizer" if family.stand_in else "its own tokenizer"
            click.echo(f"Serving {server.model} on SGLang {release}, with {tokenizer}, at {server.endpoint.name}")
            click.echo("There is no model: each reply's text is the prompt's ids. Stop with Ctrl-C.")
            while not (trouble := server.trouble()):
                time.sleep(0.5)
            raise EngineError(trouble)


COMMANDS = (serve,)
