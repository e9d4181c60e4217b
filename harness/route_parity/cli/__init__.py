"""The `route-parity` command. Each subcommand imports what it needs when it runs, so that the rest stay quick."""

import gc
import io
import os
import signal
import sqlite3
import sys
import traceback
import warnings
from contextlib import suppress
from typing import NoReturn

import click

from route_parity.cli import bisect, explain, gate, listing, retention, serve
from route_parity.core.errors import ParityError
from route_parity.core.secrets import HIDDEN, hide_in_addresses


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="route-parity")
def cli() -> None:
    """Check that one chat request reaches the model as one prompt, whichever route serves it.

    Exit status: 0 if all is well, 1 for drift, 2 if something could not be compared.
    """


for _module in (gate, explain, bisect, retention, serve, listing):
    for _command in _module.COMMANDS:
        cli.add_command(_command)


def _leave(status: int) -> NoReturn:
    """Without waiting for threads, which may be blocked on a server that no longer matters."""
    if processes := sys.modules.get("route_parity.system.process"):
        processes.stop_all()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def _showable(message: str) -> str:
    """A mistyped value is quoted by whatever fails on it, so every message is checked here."""
    public = hide_in_addresses(message)
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in public)


def _complain(message: str) -> None:
    click.echo(f"error: {_showable(message)}", err=True)


def _show_warning(message: Warning | str, *_: object, **__: object) -> None:
    click.echo(f"warning: {_showable(str(message))}", err=True)


def _show_usage_error(error: click.ClickException) -> None:
    if isinstance(error, click.UsageError) and error.message.startswith("Got unexpected extra argument"):
        # After `--server-arg --api-key KEY`, the extra argument is the key.
        advice = f"Got unexpected extra arguments ({HIDDEN}). Put a value that has spaces in quotes."
        error = click.UsageError(advice, error.ctx)
    shown = io.StringIO()
    error.show(shown)
    click.echo(_showable(shown.getvalue()), err=True, nl=False)


def main() -> NoReturn:
    stopped_by = signal.SIGINT

    def interrupt(number: int, _frame: object) -> None:
        nonlocal stopped_by
        stopped_by = signal.Signals(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    # Threads that wait on engines need the interpreter only briefly, and an engine idles until they get it.
    sys.setswitchinterval(0.001)
    # Loading tokenizers and decoding cells make many objects and little garbage.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.showwarning = _show_warning
    status = 2
    try:
        with cli.make_context("route-parity", sys.argv[1:]) as context:
            status = cli.invoke(context) or 0
    except click.exceptions.Exit as leaving:
        status = leaving.exit_code
    except click.ClickException as error:
        _show_usage_error(error)
    except KeyboardInterrupt:
        status = 128 + stopped_by
    except BrokenPipeError:
        status = 128 + signal.SIGPIPE
    except (ParityError, OSError) as error:
        _complain(str(error))
    except sqlite3.OperationalError as error:
        _complain(f"cannot keep the run's cases and cells in a temporary file: {error}. TMPDIR moves it.")
    except Exception:
        # Python's own status for a crash is 1, which here means drift.
        click.echo(_showable(traceback.format_exc()), err=True, nl=False)
    _leave(status)
