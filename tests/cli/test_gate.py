"""The gate from end to end, through the command."""

import json
import shlex
import shutil
import subprocess

import pytest

from route_parity.cli.options import OPTIONS
from route_parity.core.errors import InputError
from route_parity.runner.invocation import ReproCommand, flag_of, server_flags
from route_parity.runner.settings import Settings, load_config, overridden
from support import ROOT, ask, cli, saved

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


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--family qwen38", "did you mean 'qwen3.8'"),
        ("--release 0.4.0", "too old"),
        ("--release newest", "not a build of SGLang"),
        ("--case tools/onee", "did you mean 'tools/one'"),
        ("--routes queued,caht", "did you mean 'chat'"),
        ("--routes chat", "two routes"),
        ("--url ''", "empty value"),
        ("--sie ''", "empty value"),
        ("--model ''", "empty value"),
        ("--shard 3/2", "I/N"),
        ("--url localhost:30000", "not a server's URL"),
        ("--requests absent.json", "absent.json"),
        ("--known absent.yaml", "absent.yaml"),
        ("--generate 4", "needs a model"),
        ("--concurrency 0", "concurrency"),
        ("--engine gpu", "--engine"),
        ("--routes queued,template", "the same route"),
        ("--routes chat@0.5.20,chat@1.0.1 --url http://127.0.0.1:9", "would not be used"),
        ("--case tools/one --case gpt-oss/1.0.1/tools/one", "gpt-oss/1.0.1"),
    ],
)
def test_bad_usage_exits_2_and_the_last_report_no_longer_looks_current(tmp_path, flags, message):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/junit.xml").write_text("green")
    result = cli("run", *shlex.split(flags), cwd=tmp_path)
    assert (result.returncode, message in result.stderr, "Traceback" in result.stderr) == (2, True, False)
    assert [path.name for path in (tmp_path / "reports").iterdir()] == ["junit.xml.previous"]


@pytest.mark.parametrize(
    ("config", "flags", "options"),
    [
        ({}, {"families": "glm-5", "releases": "0.5.21", "shard": "1/2"}, ""),
        ({"families": "qwen3"}, {"families": "glm-5"}, " --family glm-5"),
        ({}, {"families": "glm-5", "url": "http://me:pass@host/v1"}, " --family glm-5 --url http://host/v1"),
        ({}, {"template_kwargs": {"a": "1"}}, """ --template-kwarg 'a="1"'"""),
    ],
)
def test_a_repro_line_has_what_the_id_does_not_say(config, flags, options):
    base = overridden(Settings(), config)
    line = ReproCommand(overridden(base, flags), base, None)("glm-5/0.5.21/it's")
    assert line.endswith(f""" repro 'glm-5/0.5.21/it'"'"'s'{options}""")


def test_a_misspelt_config_key_names_the_nearest(tmp_path):
    (tmp_path / "route-parity.yaml").write_text("families: qwen3\nrelases: [1.0.1]\n")
    assert "route-parity.yaml:2: unknown key 'relases'; did you mean 'releases'?" in cli("run", cwd=tmp_path).stderr


def test_no_is_not_silently_text_in_a_template_kwarg(tmp_path):
    (tmp_path / "c.yaml").write_text("concurrency: '4'\ntemplate-kwargs:\n  enable_thinking: no")
    with pytest.raises(InputError, match=":3: enable_thinking: write true or false"):
        load_config(tmp_path / "c.yaml")


def test_flags_win_and_paths_are_relative_to_the_config_file(tmp_path):
    (tmp_path / "c.yaml").write_text(
        "models: [org/name]\nreleases: [1.10]\nknown: k.yaml\ntemplate-kwargs: {a: 1, b: false}"
    )
    settings = overridden(load_config(tmp_path / "c.yaml"), {"families": "qwen3", "template_kwargs": {"a": 2}})
    assert (settings.families, settings.models, settings.releases) == (("qwen3",), (), ("1.10",))
    assert (settings.known, settings.template_kwargs) == (str(tmp_path / "k.yaml"), {"a": 2, "b": False})


def test_every_setting_has_one_flag_and_a_line_in_the_manual():
    manual = (ROOT / "docs/reference.md").read_text()
    assert list(OPTIONS) == list(Settings.__struct_fields__)
    for name, (flag, _) in OPTIONS.items():
        assert flag.partition("/")[0] == flag_of(name)
        assert f"`{flag_of(name)}" in manual and f"`{name.replace('_', '-')}`" in manual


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


def test_a_report_of_the_first_format_opens_whole(tmp_path):
    shutil.copy(ROOT / "tests/stored/report-format-1.json", tmp_path / "old.json")
    assert cli("report", "old.json", cwd=tmp_path, env={"PYTHONIOENCODING": "ascii"}).returncode == 1
    assert saved(tmp_path / "reports") == json.loads((tmp_path / "old.json").read_text())


def test_a_piped_curl_command_leaves_its_key_nowhere(live, tmp_path):
    body = json.dumps(ask(tools=[{"type": "function", "function": {"name": "f"}}]))
    pasted = f"curl http://127.0.0.1:9/v1/chat/completions -H 'Authorization: Bearer hush-hush' -d '{body}'"
    result = cli("run", "--url", live, "--requests", "-", cwd=tmp_path, stdin=pasted)
    assert (result.returncode, (tmp_path / "reports/stdin").read_text()) == (1, f"{body}\n")
    assert not [file for file in (tmp_path / "reports").iterdir() if "hush-hush" in file.read_text()]


@pytest.mark.parametrize(
    "pasted",
    [
        "--api-key hush --tool-call-parser qwen",
        " --tool-call-parser qwen --admin-api-key=hush",
        "HF_TOKEN=hush python -m sglang.launch_server --api-key hush --tool-call-parser qwen",
        "sglang serve \\\n--tool-call-parser qwen \\\r\n  --api-key hush \\\n--port 1",
        "--enable-watermark --watermark-key hush --tool-call-parser qwen",
    ],
)
def test_a_pasted_command_line_loses_its_secrets(pasted):
    assert server_flags(Settings(server_args=(pasted,))) == ("--tool-call-parser", "qwen")


def test_a_json_value_is_one_word():
    given = ("--json-model-override-args", '{"a": "b --c"}')
    assert server_flags(Settings(server_args=given)) == given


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
