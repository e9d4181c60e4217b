import pytest

from route_parity.models import pins, worker


@pytest.fixture(scope="module", autouse=True)
def no_worker_is_left():
    yield
    worker.stop()


@pytest.fixture
def beside_another_transformers(monkeypatch):
    monkeypatch.setattr(pins, "installed_here", lambda: False)
