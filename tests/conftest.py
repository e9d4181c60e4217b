import pytest
from hypothesis import settings

from support import serving

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """The URL of a real SGLang 1.0.1 for qwen3, which renders an ordinary tool as it was sent."""
    with serving("--family", "qwen3", "--release", "1.0.1", cwd=tmp_path_factory.mktemp("live")) as url:
        yield url


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path))
    return tmp_path
