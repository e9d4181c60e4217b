"""The Python API. Its names are imported from `route_parity`."""

from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from msgspec.structs import replace

from route_parity.core import wire
from route_parity.core.case import Case, request_text
from route_parity.core.cell import Cell
from route_parity.core.errors import ParityError
from route_parity.core.report import Report
from route_parity.gate import known
from route_parity.reporting import stored
from route_parity.runner import run as runner
from route_parity.runner.caseload import Caseload
from route_parity.runner.judging import CaseJudge
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.opening import open_all
from route_parity.runner.options import options_of
from route_parity.runner.session import open_session
from route_parity.runner.setting_checks import check_secrets
from route_parity.runner.settings import Settings, load_config, overridden


def _settings(given: Settings | Path | str | None, overrides: Mapping[str, Any]) -> tuple[Settings, Settings]:
    """The settings in force, and those of the config file alone."""
    base = load_config(Path(given)) if isinstance(given, Path | str) else Settings()
    settings = overridden(given if isinstance(given, Settings) else base, overrides)
    check_secrets(settings)
    return settings, base


def run(settings: Settings | Path | str | None = None, /, **overrides: Any) -> Report:
    """Run a matrix, as `route-parity run` does, and write nothing.

    `settings` may be the path of a config file. Keywords are fields of `Settings`, and win.
    """
    config = str(settings) if isinstance(settings, Path | str) else None
    return runner.run(*_settings(settings, overrides), config=config)


def load_report(path: Path | str) -> Report:
    return stored.load(Path(path))


class Checker:
    """Keeps engines running, to check requests one at a time. Takes what `run` takes."""

    def __init__(self, settings: Settings | Path | str | None = None, /, **overrides: Any) -> None:
        self.settings, base = _settings(settings, overrides)
        accepted = known.load(self.settings.known)
        with ExitStack() as stack:
            self._session = stack.enter_context(open_session(options_of(self.settings)))
            self._gate = runner.new_gate(accepted, self._session, self.settings, base)
            self._servers = stack.enter_context(ExitStack())
            self._everything = stack.pop_all()
        self._opened: list[OpenRoutes] = []
        self._sent = Caseload()

    def check(self, request: Mapping[str, Any] | str, *, name: str = "request") -> list[Cell]:
        """One cell for each family, release and compared route. `request` is a body, or its JSON text."""
        try:
            case = Case(name, request_text(wire.loads(request) if isinstance(request, str) else dict(request)))
        except (ValueError, TypeError, RecursionError) as error:
            raise ParityError(f"{name}: {error}") from None
        self._sent.add([case])
        (with_earlier,) = self._sent.at([len(self._sent.ids) - 1])
        if self._session.live:
            case = with_earlier
        elif with_earlier.after:
            # A render cache would answer from an earlier check. New servers keep checks independent.
            self._stop()
            self._sent = Caseload([case])
        judges = {family: CaseJudge(case, self._session.measure.generate) for family in self._session.families}
        return [
            self._gate.judge(replace(cell, own=True))
            for routes in self._opened or self._start()
            for cell in judges[routes.slot.family].cells(routes, routes.read_pairs([case])[0])
        ]

    def _start(self) -> list[OpenRoutes]:
        session = self._session
        session.check_all_fit(session.slots, "a Checker")
        self._opened = self._servers.enter_context(open_all(session, session.slots))
        return self._opened

    def _stop(self) -> None:
        self._servers.close()
        self._opened = []

    def close(self) -> None:
        self._opened = []
        self._everything.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
