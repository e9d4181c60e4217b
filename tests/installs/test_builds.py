"""One's own builds of the real SGLang, through the real command."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

import route_parity
from forks import CHAT, SORTS_TOOL_KEYS, append, commit, git, new_fork, new_wheel
from internals import front_end
from route_parity.engines.sglang.project import GUEST
from route_parity.installs.environment import uv
from support import cli, saved, serving

pytestmark = pytest.mark.engine

ONE_TOOL = ("--family", "qwen3", "--case", "tools/one")
SORTED = ["tool-keys-sorted"]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """`main` is the release. On `work`, one commit of seven sorts the keys of tools."""
    folder = tmp_path_factory.mktemp("builds")
    fork = new_fork(folder / "fork")
    git(fork, "checkout", "--quiet", "-b", "work")
    commits = [
        commit(fork, "Sort tool keys", {CHAT: SORTS_TOOL_KEYS})
        if number == 4
        else commit(fork, f"Add note {number}", {CHAT: f"# Note {number}.\n"})
        for number in range(7)
    ]
    return SimpleNamespace(folder=folder, fork=fork, guilty=commits[4], last=commits[-1])


@pytest.fixture
def fork(history):
    git(history.fork, "checkout", "--quiet", "--force", "main")
    return history.fork


def against_the_release(build, *more, cwd, **options):
    result = cli("run", "--routes", f"chat@1.0.1,chat@{build}", *more, cwd=cwd, **options)
    assert (cwd / "reports/report.json").exists(), result.stderr
    return result, saved(cwd / "reports")


def files_under(folder):
    return {path: path.lstat().st_mtime_ns for path in folder.rglob("*")}


def test_an_unchanged_checkout_matches_the_release_in_every_cell_and_is_left_as_it_was(fork, tmp_path):
    before = files_under(fork)
    report = route_parity.run(families="qwen3.8", releases=["1.0.1", fork])
    released, own = ([cell for cell in report.cells if cell.release == label] for label in ("1.0.1", "fork"))
    assert len(own) > 500 and {"match", "drift", "refused"} <= {cell.verdict for cell in own}
    assert [(cell.case, cell.verdict, cell.causes, cell.outputs) for cell in own] == [
        (cell.case, cell.verdict, cell.causes, cell.outputs) for cell in released
    ]
    build = report.run.builds["fork"]
    assert (build.version, build.commit, build.dirty) == ("1.0.1", git(fork, "rev-parse", "HEAD"), False)
    assert report.run.environments["fork"] == report.run.environments["1.0.1"]
    assert files_under(fork) == before


def test_an_uncommitted_edit_is_what_runs_and_costs_no_install(fork, tmp_path):
    _, clean = against_the_release(fork / "python", *ONE_TOOL, cwd=tmp_path)
    append(fork / CHAT, SORTS_TOOL_KEYS)
    result, edited = against_the_release(fork, *ONE_TOOL, cwd=tmp_path)
    (before,), (after,) = clean["cells"], edited["cells"]
    assert (before["verdict"], after["causes"], result.returncode) == ("match", SORTED, 1)
    assert before["id"] == after["id"] == "qwen3/fork/tools/one"
    old, new = clean["run"]["builds"]["fork"], edited["run"]["builds"]["fork"]
    assert (old["commit"], old["dirty"], new["dirty"]) == (new["commit"], False, True)
    assert old["sha256"] != new["sha256"]
    assert "with uncommitted edits" in result.stdout and "Installing" not in result.stderr
    shown = subprocess.run(after["repro"], shell=True, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (shown.returncode, "tool-keys-sorted" in shown.stdout) == (1, True)


def test_a_revision_is_run_whatever_is_checked_out(history, fork, tmp_path):
    result, report = against_the_release(f"git+file://{fork}@work", *ONE_TOOL, cwd=tmp_path)
    (cell,) = report["cells"]
    assert (result.returncode, cell["release"], cell["causes"]) == (1, "fork-work", SORTED)
    assert report["run"]["builds"]["fork-work"]["commit"] == history.last


def test_bisect_names_the_commit(history, fork, tmp_path):
    ends = ("--release", f"git+file://{fork}@v1.0.1", "--release", f"git+file://{fork}@work")
    result = cli("bisect", "tools/one", "--family", "qwen3", *ends, cwd=tmp_path)
    assert result.returncode == 1, result.stderr
    assert f"The prompt changes at {history.guilty} (Sort tool keys)" in result.stdout
    assert result.stdout.count("The prompt changes at") == 1 and "tool-keys-sorted" in result.stdout
    assert "Not tried" in result.stdout


def test_a_wheel_is_not_taken_for_the_release_of_its_version(fork, tmp_path):
    append(fork / CHAT, SORTS_TOOL_KEYS)
    result, report = against_the_release(new_wheel(fork, tmp_path, "1.0.1").name, *ONE_TOOL, cwd=tmp_path)
    (cell,) = report["cells"]
    assert (result.returncode, cell["release"], cell["causes"]) == (1, "1.0.1+wheel", SORTED)
    cli("cache", "clear", "sglang-wheel", cwd=tmp_path)


def test_an_environment_runs_as_it_is_and_nothing_is_written_into_it(tmp_path):
    release = front_end("1.0.1")
    env = tmp_path / "serving"
    uv("venv", "--no-project", "--python", release.python, env, failure="no environment")
    (packages,) = env.glob("lib/*/site-packages")
    # Its own SGLang, in front of the release's other packages.
    (packages / "others.pth").write_text(str(release.packages[0].parent))
    shutil.copytree(release.packages[0], packages / "sglang", ignore=shutil.ignore_patterns("__pycache__", "*.so"))
    append(packages / CHAT.removeprefix("python/"), SORTS_TOOL_KEYS)
    before = files_under(env)
    result, report = against_the_release(env / "bin/python", *ONE_TOOL, cwd=tmp_path)
    (cell,) = report["cells"]
    assert (result.returncode, cell["release"], cell["causes"]) == (1, "serving", SORTED)
    assert files_under(env) == before


PLUGIN = f"""
def register():
    import json
    from sglang.srt.entrypoints.openai.serving_chat import OpenAIServingChat
    exec({SORTS_TOOL_KEYS!r}, locals())
"""


def as_an_entry_point(fork):
    append(fork / "python/sglang/utils.py", PLUGIN)
    append(
        fork / "python/pyproject.toml", '[project.entry-points."sglang.srt.plugins"]\nours = "sglang.utils:register"'
    )


def in_the_launcher(fork):
    launcher = fork / "python/sglang/launch_server.py"
    launcher.write_text(f"{PLUGIN}\nregister()\n{launcher.read_text()}")


def behind_an_optional_import(fork):
    project = fork / "python/pyproject.toml"
    project.write_text(project.read_text().replace("dependencies = [", 'dependencies = ["iniconfig", '))
    append(fork / CHAT, f"\ntry:\n    import iniconfig\n    exec({SORTS_TOOL_KEYS!r})\nexcept ImportError:\n    pass\n")


@pytest.mark.parametrize("change", [as_an_entry_point, in_the_launcher, behind_an_optional_import])
def test_a_change_is_seen_wherever_a_deployment_would_load_it_from(fork, change):
    change(fork)
    (cell,) = route_parity.run(families="qwen3", releases=fork, cases="tools/one").cells
    assert list(cell.causes) == SORTED


def test_a_request_that_goes_without_a_package_that_we_left_out_is_unmeasured(fork):
    needy = "    try:\n        import scipy\n    except ImportError:\n        pass\n    return _unsorted"
    append(fork / CHAT, SORTS_TOOL_KEYS.replace("    return _unsorted", needy))
    (cell,) = route_parity.run(families="qwen3", releases=fork, cases="tools/one").cells
    assert (cell.verdict, "import scipy" in cell.note) == ("unmeasured", True)


def test_a_checkout_that_does_not_import_is_unmeasured(fork, tmp_path):
    append(fork / CHAT, "\nraise RuntimeError('half an edit')\n")
    result, report = against_the_release(fork, *ONE_TOOL, cwd=tmp_path)
    assert (result.returncode, report["cells"][0]["verdict"]) == (2, "unmeasured")
    assert "half an edit" in report["cells"][0]["note"]


def test_an_edit_during_the_run_is_an_error(fork, monkeypatch):
    def edit(self, routes):
        append(fork / CHAT, SORTS_TOOL_KEYS)

    monkeypatch.setattr("route_parity.runner.retention.RetentionGate.inspect", edit)
    report = route_parity.run(families="qwen3", releases=fork, cases="basic/plain")
    assert report.exit_status == 2 and "edited during the run" in report.errors[0]


def test_the_gate_holds_a_checkout_from_commit_to_commit(history, fork, tmp_path):
    (tmp_path / "ci").mkdir()
    config = {"families": "qwen3", "cases": "tools/*", "releases": os.path.relpath(fork, tmp_path / "ci")}
    (tmp_path / "ci/parity.yaml").write_text(json.dumps(config))
    run = ("run", "--config", "ci/parity.yaml")
    assert cli(*run, cwd=tmp_path).returncode == 1
    assert cli("accept", "reports", "--known", "known.yaml", "--reason", "Seen.", cwd=tmp_path).returncode == 0
    git(fork, "checkout", "--quiet", f"{history.guilty}~1")
    assert cli(*run, "--known", "known.yaml", cwd=tmp_path).returncode == 0
    git(fork, "checkout", "--quiet", history.guilty)
    result = cli(*run, "--known", "known.yaml", cwd=tmp_path)
    assert (result.returncode, "tool-keys-sorted" in result.stdout, "build (" in result.stdout) == (1, True, True)


@pytest.mark.slow
def test_serve_takes_a_checkout(fork, tmp_path):
    append(fork / CHAT, SORTS_TOOL_KEYS)
    with serving("--family", "qwen3", "--release", fork, cwd=tmp_path) as url:
        (cell,) = route_parity.run(url=url, cases="tools/one").cells
    assert list(cell.causes) == SORTED


@pytest.mark.slow
def test_a_whole_server_runs_a_checkout(fork):
    append(fork / CHAT, SORTS_TOOL_KEYS)
    (cell,) = route_parity.run(engine="cpu", families="qwen3", releases=fork, cases="tools/one").cells
    assert list(cell.causes) == SORTED
    assert git(fork, "status", "--porcelain", "--ignored") == f"M {CHAT}"


def test_a_whole_server_loads_an_environments_own_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('their hook')")
    env = {"PYTHONPATH": os.pathsep.join(map(str, [GUEST / "whole", GUEST, tmp_path]))}
    env["ROUTE_PARITY_SHARED_MEMORY"] = str(tmp_path / "claims")
    program = "import sitecustomize; print(hasattr(sitecustomize, 'note_prompts'))"
    assert subprocess.check_output([sys.executable, "-B", "-c", program], env=env) == b"their hook\nTrue\n"
