"""Which runs may say that accepted drift is gone."""

import json

import pytest

from support import ask, cli

pytestmark = pytest.mark.engine


def test_drift_that_a_usual_run_could_not_see_is_not_gone(live, tmp_path):
    (tmp_path / "route-parity.yaml").write_text(f"url: {live}\ncases: [basic/plain]")
    request = ask(tools=[{"type": "function", "function": {"name": "f"}}])
    (tmp_path / "mine.yaml").write_text(json.dumps({"cases": {"bare": {"request": request}}}))
    own = ["--case-path", "mine.yaml", "--case", "mine"]
    assert cli("run", *own, cwd=tmp_path).returncode == 1
    cli("accept", "reports", "--known", "known.yaml", "--reason", "Harmless.", cwd=tmp_path)
    assert "path:mine.yaml" in (tmp_path / "known.yaml").read_text()
    assert cli("run", "--known", "known.yaml", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(("is_usual", "status"), [(False, 0), (True, 1)])
def test_a_live_server_shows_drift_to_be_gone_only_if_it_is_the_usual_one(live, tmp_path, is_usual, status):
    usual = f"url: {live}\n" if is_usual else ""
    (tmp_path / "route-parity.yaml").write_text(f"{usual}cases: [basic/plain]\nknown: known.yaml")
    entry = {"cause": "strict-default-added", "families": "qwen3", "releases": "1.0.1", "reason": "Harmless."}
    (tmp_path / "known.yaml").write_text(json.dumps({"known": [entry]}))
    assert cli("run", "--url", live, cwd=tmp_path).returncode == status
