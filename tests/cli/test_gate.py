"""The gate from end to end, through the command."""

import json
import subprocess

import pytest

from support import ask, cli, saved

pytestmark = pytest.mark.engine

CONFIG = "families: [qwen3, llama-3.1]\nreleases: 0.5.23\ncases: [basic/plain, tools/one, 'key-order/cache/*']\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A folder with a config file, after one run."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "route-parity.yaml").write_text(CONFIG)
    result = cli("run", "--out", "first", cwd=folder)
    assert result.returncode == 1, result.stderr
    (folder / "output.txt").write_text(result.stdout)
    return folder


def test_a_run_writes_the_reports_of_the_contract(project):
    assert {path.name for path in (project / "first").iterdir()} == {
        "report.json",
        "junit.xml",
        "summary.md",
        "report.html",
    }
    report = saved(project / "first")
    assert report["format"] == 1 and report["run"]["environments"]["0.5.23"]["transformers"] == "5.19.0"
    assert len(report["run"]["families"]["qwen3"]["template_sha256"]) == 64
    plain, tool = (
        next(c for c in report["cells"] if c["id"] == f"qwen3/0.5.23/{case}") for case in ("basic/plain", "tools/one")
    )
    assert (plain["verdict"], plain["causes"], plain["signature"], plain["routes"]) == (
        "match",
        [],
        None,
        ["queued", "chat"],
    )
    assert (tool["causes"], tool["prompt_tokens"][1] - tool["prompt_tokens"][0]) == (
        ["defer-loading-added"],
        8,
    )
    assert "\x1b" not in (project / "output.txt").read_text()


def test_merged_shards_equal_the_whole_run_and_a_missing_one_is_an_error(project):
    for index in (1, 2):
        assert cli("run", "--shard", f"{index}/2", "--out", f"shard{index}", cwd=project).returncode == 1
    assert cli("report", "shard2", "shard1/report.json", "--out", "merged", cwd=project).returncode == 1
    whole, merged = saved(project / "first"), saved(project / "merged")
    merged["run"]["started"] = whole["run"]["started"]
    assert merged == whole
    missing = cli("report", "shard1", "--out", "merged", cwd=project)
    assert (missing.returncode, "missing shard 2/2" in missing.stderr) == (2, True)
    assert not (project / "merged/report.json").exists()


def test_accepted_drift_passes_until_it_is_gone(project):
    assert (
        cli("accept", "first/report.json", "--known", "known.yaml", "--reason", "upstream", cwd=project).returncode == 0
    )
    assert cli("report", "first", "--known", "known.yaml", "--out", "known", cwd=project).returncode == 0
    # The set-up that the config file gives is the usual one, so only there can drift be gone.
    (project / "fixed.yaml").write_text(f"{CONFIG}fix: as-sent\nknown: known.yaml\nout: fixed\n")
    fixed = cli("run", "--config", "fixed.yaml", "--previous", "first", cwd=project)
    report = saved(project / "fixed")
    assert (fixed.returncode, list(report["counts"])) == (1, ["match"])
    assert "is gone" in fixed.stdout and "qwen3/0.5.23/tools/one" in report["changes"]["fixed"]
    assert "tightened, 2 removed" in cli("accept", "fixed", "--known", "known.yaml", "--prune", cwd=project).stdout
    assert cli("report", "fixed", "--known", "known.yaml", "--out", "known", cwd=project).returncode == 0


def test_a_finding_from_standard_input_has_a_repro_line_that_works(live, tmp_path):
    body = ask("It's $(secret)", tools=[{"type": "function", "function": {"name": "f"}}])
    log = f"{json.dumps(ask())}\n{{broken\n{json.dumps(body)}\n"
    result = cli("run", "--url", live, "--requests", "-", "--out", "my reports", cwd=tmp_path, stdin=log)
    report = saved(tmp_path / "my reports")
    assert (result.returncode, [cell["case"] for cell in report["cells"]]) == (2, ["stdin/1", "stdin/3"])
    line = report["cells"][1]["repro"]
    assert line in result.stdout and "stdin:2" in report["errors"][0]
    again = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "description-default-added" in again.stdout and "For a bug report" in again.stdout


def test_own_cases_and_families_join_the_built_in_ones(tmp_path):
    (tmp_path / "families").mkdir()
    (tmp_path / "families/mine.jinja").write_text(
        "{% for m in messages %}{{ tone }} {{ m.role }}: {{ m.content }}\n{% endfor %}"
    )
    (tmp_path / "families/mine.yaml").write_text(
        "model: me/mine\ntemplate: {file: mine.jinja}\ntemplate_kwargs: {tone: Calm}"
    )
    (tmp_path / "ours.yaml").write_text("cases:\n  hi:\n    request: {messages: [{role: developer, content: Hi}]}")
    flags = ["--family-path", "families", "--case-path", "ours.yaml"]
    assert {"mine", "ours/hi", "basic/plain", "qwen3.8", "1.0.1"} <= set(
        cli("list", *flags, cwd=tmp_path).stdout.split()
    )
    assert cli("run", *flags, "--case", "mine/0.5.10.post1/ours/hi", cwd=tmp_path).returncode == 1
    (cell,) = saved(tmp_path / "reports")["cells"]
    assert (cell["causes"], cell["evidence"]["prompt"]) == (["developer-not-folded"], "Calm system: Hi\n")


def test_a_piped_curl_command_leaves_its_key_nowhere(live, tmp_path):
    body = json.dumps(ask(tools=[{"type": "function", "function": {"name": "f"}}]))
    pasted = f"curl http://127.0.0.1:9/v1/chat/completions -H 'Authorization: Bearer hush-hush' -d '{body}'"
    result = cli("run", "--url", live, "--requests", "-", cwd=tmp_path, stdin=pasted)
    assert (result.returncode, (tmp_path / "reports/stdin").read_text()) == (1, f"{body}\n")
    assert not [file for file in (tmp_path / "reports").iterdir() if "hush-hush" in file.read_text()]
