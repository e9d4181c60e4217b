"""The `route-parity` command. Each subcommand imports what it needs when it runs, so that the rest stay quick."""

import gc
import io
import os
import signal
import sqlite3
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

import click

from route_parity.cli import explain, gate, listing, retention, serve
from route_parity.core.errors import ParityError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="route-parity")
def cli() -> None:
    """Check that one chat request reaches the model as one prompt, whichever route serves it.

    Exit status: 0 if all is well, 1 for drift, 2 if something could not be compared.
    """


for _command in (*gate.COMMANDS, *explain.COMMANDS, *retention.COMMANDS, *serve.COMMANDS, *listing.COMMANDS):
    cli.add_command(_command)


def _leave(status: int) -> NoReturn:
    """Without waiting for threads, which may be blocked on a server that no longer matters."""
    if processes := sys.modules.get("route_parity.engines.process"):
        processes.stop_all()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


def _complain(message: str) -> None:
    printable = "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in message)
    click.echo(f"error: {printable}", err=True)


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
    status = 2
    try:
        with cli.make_context("route-parity", sys.argv[1:]) as context:
            status = cli.invoke(context) or 0
    except click.exceptions.Exit as leaving:
        status = leaving.exit_code
    except click.ClickException as error:
        error.show()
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
        traceback.print_exc()
    _leave(status)
