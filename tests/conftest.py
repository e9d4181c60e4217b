from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import settings

from support import serving

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

CACHES = pytest.StashKey[Path]()
UNMARKED = (
    "This test starts an engine or installs something, which `make test-quick` must not do. "
    "Add @pytest.mark.engine to it, or `pytestmark = pytest.mark.engine` to its file."
)


def is_marked(item):
    return item.get_closest_marker("engine") is not None


def pytest_collection_modifyitems(items):
    # In a file of both kinds, an unmarked test must not find a module's engine running already.
    items.sort(key=is_marked)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """An unmarked test gets empty caches, so it cannot start an engine without leaving a trace in one.

    A fixture would come too late for the fixtures of a module or a session.
    """
    if is_marked(item):
        return (yield)
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        item.stash[CACHES] = Path(folder)
        patch.setenv("ROUTE_PARITY_CACHE", f"{folder}/route-parity")
        # uv's cache gives away a test that sets a ROUTE_PARITY_CACHE of its own.
        patch.setenv("UV_CACHE_DIR", f"{folder}/uv")
        patch.setenv("UV_OFFLINE", "1")
        return (yield)


def pytest_runtest_setup(item):
    # An earlier file may have started this one, and then there would be no trace.
    if CACHES in item.stash and "live" in item.fixturenames:
        pytest.fail(UNMARKED, pytrace=False)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if CACHES in item.stash and any(item.stash[CACHES].iterdir()):
        del item.stash[CACHES]
        report.outcome, report.longrepr = "failed", UNMARKED
    return report


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """The URL of a real SGLang 1.0.1 for qwen3, which renders an ordinary tool as it was sent."""
    with serving("--family", "qwen3", "--release", "1.0.1", cwd=tmp_path_factory.mktemp("live")) as url:
        yield url


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path))
    return tmp_path
