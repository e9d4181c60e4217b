"""Which environments may make the reference in the harness's own process."""

import pytest

from route_parity.models import pins

PINNED = pins.reference_versions()


@pytest.mark.parametrize(
    ("installed", "in_process"),
    [
        (PINNED, True),
        (PINNED | {"tiktoken": pins._locked()["tiktoken"]}, True),
        (PINNED | {"transformers": "4.57.0"}, False),
        (PINNED | {"tokenizers": "0.23.2"}, False),
        (PINNED | {"jinja2": "3.2.0"}, False),
        (PINNED | {"sentencepiece": "0.1.99"}, False),
        (PINNED | {"mistral-common": "1.9.0"}, False),
        ({}, False),
    ],
)
def test_only_the_locked_versions_run_in_process(monkeypatch, installed, in_process):
    monkeypatch.setattr(pins, "_installed", installed.get)
    assert pins.installed_here.__wrapped__() is in_process
    assert pins.reference_versions() == PINNED
