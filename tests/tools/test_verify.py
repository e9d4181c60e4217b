"""`make verify` must be able to fail."""

import os
import runpy
import subprocess
import sys
from collections import Counter

import pytest

from route_parity.core.reading import Reading, failed, refused, unsupported
from support import ROOT

SCRIPT = ROOT / "tools" / "verify.py"
verify = runpy.run_path(str(SCRIPT))
PROMPT = Reading(ids=(1, 2, 3), count=3)


@pytest.mark.parametrize(
    ("light", "whole", "kind", "status"),
    [
        (PROMPT, PROMPT, "same prompt", 0),
        (refused("no"), refused("no"), "same refusal", 0),
        (PROMPT, unsupported("a seed"), "unsupported", 0),
        (PROMPT, Reading(ids=(1, 3, 2), count=3), "different", 1),
        (PROMPT, Reading(ids=(1, 2, 3), count=4), "different", 1),
        (PROMPT, refused("no"), "different", 1),
        (refused("never"), refused("no"), "different", 1),
        (Reading(count=3), Reading(count=3), "unmeasured", 2),
        (failed("down"), failed("down"), "unmeasured", 2),
        (unsupported("an image"), failed("down"), "unmeasured", 2),
    ],
)
def test_a_pair_of_readings(light, whole, kind, status):
    assert verify["compare"](light, whole)[0] == kind
    assert verify["exit_status"](Counter(["same prompt", kind])) == status


def test_comparing_no_prompt_fails():
    assert verify["exit_status"](Counter(["same refusal", "unsupported"])) == 2


@pytest.mark.engine
@pytest.mark.slow
def test_a_weightless_engine_that_renders_otherwise_is_caught():
    # Only the weightless engine reads this variable.
    env = os.environ | {"ROUTE_PARITY_AS_SENT": "1"}
    command = [sys.executable, SCRIPT, "1.0.1", "--family", "qwen3", "--case", "roles/developer-first"]
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "1 same prompt" in result.stdout and "1 different" in result.stdout
    assert "roles/developer-first on chat" in result.stdout
