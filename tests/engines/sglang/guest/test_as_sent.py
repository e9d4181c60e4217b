"""The as-sent hook, in the real engines."""

import subprocess
import sys

import pytest

import route_parity
from internals import front_end
from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.project import GUEST

MISSION = ["tools/*", "key-order/*", "roles/developer*"]
HOOK = (GUEST / "as_sent.py").read_text()


@pytest.mark.engine
def test_with_the_hook_the_missions_cases_match_on_every_release_under_concurrency():
    report = route_parity.run(families=["qwen3.8"], cases=MISSION, fix="as-sent", concurrency=4)
    assert list(report.counts) == ["match"] and report.counts["match"] > 4 * 60


@pytest.mark.engine
@pytest.mark.slow
def test_with_the_hook_they_match_on_every_default_family():
    assert route_parity.run(cases=MISSION, fix="as-sent").counts.keys() == {"match", "unsupported"}


SENT = "return _sent_tools.get(id(request)) or chosen"
MUTATIONS = {
    "strict-default-added": (SENT, "return chosen"),
    "tool-list-narrowed": (
        SENT,
        "names = [tool['function']['name'] for tool in chosen or ()]\n"
        "    return [t for t in _sent_tools.get(id(request)) or () if t['function']['name'] in names] or None",
    ),
    "tools-shown-despite-none": ('request.tool_choice == "none"', "False"),
    "developer-not-folded": ("        _fold_developer(request)\n", ""),
    "cache-ignores-key-order": ("    _skip_cache(OpenAIServingChat)\n", ""),
}


@pytest.mark.engine
@pytest.mark.parametrize("cause", MUTATIONS)
def test_each_part_of_the_hook_is_needed(tmp_path, monkeypatch, cause):
    part, without = MUTATIONS[cause]
    assert HOOK.count(part) == 1
    (tmp_path / "as_sent.py").write_text(HOOK.replace(part, without))
    monkeypatch.setattr("route_parity.engines.sglang.weightless.GUEST", f"{tmp_path}:{GUEST}")
    report = route_parity.run(families="qwen3.8", releases="0.5.20", cases=MISSION, fix="as-sent")
    assert report.exit_status == 1 and cause in report.causes


@pytest.mark.engine
def test_the_hook_refuses_methods_that_it_does_not_recognise():
    program = (
        "from weightless import stubs; stubs.install()\n"
        "from sglang.srt.entrypoints.openai.serving_chat import OpenAIServingChat\n"
        "OpenAIServingChat._apply_jinja_template = lambda self, request, context: None\n"
        "import as_sent; as_sent.install()"
    )
    python = front_end("1.0.1").python
    result = subprocess.run(
        [python, "-c", program],
        env=frontend.WEIGHTLESS_ENV | {"PYTHONPATH": str(GUEST)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1 and "does not recognise" in result.stderr


@pytest.mark.parametrize("flag", ["--tokenizer-worker-num=2", "--tokenizer-worker=2", "--config=server.yaml"])
def test_the_hook_refuses_a_launch_that_would_go_round_it(tmp_path, flag):
    (tmp_path / "server.yaml").write_text("tokenizer-worker-num: 2")
    result = subprocess.run(
        [sys.executable, GUEST / "as_sent.py", flag],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 1 and "one tokenizer worker" in result.stderr
