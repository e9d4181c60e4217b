"""Engines and their installs, for tests that work below the API."""

from route_parity.core.progress import SILENT
from route_parity.engines.sglang.frontend import FrontEndNeeds
from route_parity.engines.sglang.project import PROJECT
from route_parity.installs.builds import release_of
from route_parity.installs.install import Install
from route_parity.runner.options import options_of
from route_parity.runner.session import open_session
from route_parity.runner.settings import Settings

DEFAULT_RELEASES = PROJECT.locked


def sglang(release):
    return release_of(PROJECT, release)


def front_end(release):
    return Install(sglang(release), FrontEndNeeds(), SILENT)


def session_of(progress=SILENT, **settings):
    return open_session(options_of(Settings(**settings)), progress)
