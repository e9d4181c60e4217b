"""Checkouts and revisions of a small made-up project: what is read of them, and what then runs."""

import os
import subprocess
import venv
import zipfile

import pytest

from forks import append, commit, git
from route_parity import ParityError
from route_parity.core.errors import EngineError
from route_parity.core.progress import SILENT
from route_parity.installs.git import commits_after
from route_parity.installs.install import Install
from route_parity.installs.names import build_name
from route_parity.installs.needs import Needs, Wanted, as_declared
from route_parity.installs.project import Project
from route_parity.installs.resolve import resolve

TIDE = Project("Tide", "tide", "tide", layouts=("python", "."), oldest="1.0", locked=("1.0", "2.0"))
CODE = "python/tide/__init__.py"


class TideNeeds(Needs):
    name = "tide"

    def __init__(self, folder):
        self._folder = folder

    def locks(self, release):
        lock = self._folder / f"{release}.txt"
        lock.write_text(f"tide=={release}\nsix=={'1.15.0' if release == '1.0' else '1.16.0'}\nidna==3.7\n")
        return [lock]

    def wanted(self, declared, release):
        return Wanted([], [as_declared("six", declared)])


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "tide"
    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch", "main")
    commit(folder, "Start", {CODE: "HEIGHT = 1\n", ".gitignore": "_version.py\n"})
    declare(folder, "six")
    commit(folder, "Declare", {})
    return folder


def declare(repository, *dependencies):
    (repository / "python/pyproject.toml").write_text(f'[project]\nname = "tide"\ndependencies = {list(dependencies)}')


def build(written):
    return resolve(build_name(TIDE, str(written)), SILENT)


def install(written, tmp_path):
    return Install(build(written), TideNeeds(tmp_path), SILENT)


def height(installed):
    command = [installed.python, "-c", "import tide; print(tide.HEIGHT)"]
    return int(subprocess.check_output(command, env=installed.variables(), cwd="/"))


@pytest.mark.engine
def test_an_edit_of_the_same_size_in_the_same_second_is_what_runs(repository, tmp_path):
    first, written = install(repository, tmp_path), (repository / CODE).stat().st_mtime_ns
    assert height(first) == 1
    (repository / CODE).write_text("HEIGHT = 2\n")
    os.utime(repository / CODE, ns=(written, written))
    second = install(repository, tmp_path)
    assert (height(second), second.python) == (2, first.python)
    assert (first.was_edited(), second.was_edited()) == (True, False)
    assert not list(repository.rglob("*.pyc")) and list((tmp_path / "cache/bytecode").rglob("tide/*.pyc"))


@pytest.mark.engine
def test_the_same_code_has_the_same_hash_however_it_came(repository, tmp_path):
    (repository / "python/tide/.__init__.py.swp").touch()
    checkout, revision = install(repository, tmp_path), install(f"git+file://{repository}@main", tmp_path)
    assert checkout.info.sha256 == revision.info.sha256
    commit(repository, "Rise", {CODE: "HEIGHT = 3\n"})
    moved = install(f"git+file://{repository}@main", tmp_path)
    assert (height(moved), moved.build.label) == (3, revision.build.label)
    assert moved.info.sha256 != revision.info.sha256


@pytest.mark.engine
@pytest.mark.parametrize(
    ("dependencies", "six", "idna"),
    [
        (["six"], "1.16.0", "3.7"),
        (["six<1.16"], "1.15.0", "3.7"),
        (["six==1.14.0"], "1.14.0", "3.7"),
        (["six", "idna==3.6"], "1.16.0", "3.6"),
    ],
)
def test_a_checkout_gets_a_releases_pins_but_for_what_it_says(repository, tmp_path, dependencies, six, idna):
    declare(repository, *dependencies)
    assert install(repository, tmp_path).versions(["six", "idna"]) == {"six": six, "idna": idna}


@pytest.mark.engine
def test_only_a_declared_module_is_installed_when_it_is_missed(repository, tmp_path):
    declare(repository, "six", "iniconfig==2.0.0")
    installed, missed = install(repository, tmp_path), EngineError("No module named 'iniconfig'")
    assert not installed.add_missing(EngineError("No module named 'tomli'"))
    assert (installed.add_missing(missed), installed.add_missing(missed)) == (True, False)
    assert installed.versions(["iniconfig"]) == {"iniconfig": "2.0.0"}
    assert install(repository, tmp_path).versions(["iniconfig"]) == {}, "another run does not inherit it"


def patched_six(folder, text):
    wheel = folder / "six-1.16.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("six.py", text)
        archive.writestr("six-1.16.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: six\nVersion: 1.16.0\n")
        archive.writestr("six-1.16.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("six-1.16.0.dist-info/RECORD", "")
    return wheel


@pytest.mark.engine
@pytest.mark.parametrize("by_uv_source", [False, True])
def test_a_dependency_that_is_patched_again_under_one_address_is_what_runs(repository, tmp_path, by_uv_source):
    (repository / CODE).write_text("from six import HEIGHT\n")
    for wanted in (5, 6):
        wheel = patched_six(repository, f"HEIGHT = {wanted}")
        declare(repository, "six" if by_uv_source else f"six @ {wheel.as_uri()}")
        if by_uv_source:
            append(repository / "python/pyproject.toml", f'\n[tool.uv.sources]\nsix = {{ path = "../{wheel.name}" }}')
        assert height(install(repository, tmp_path)) == wanted


def test_an_environments_other_modules_are_not_run_from_stale_bytecode(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path / "cache"))
    venv.create(tmp_path / "env")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    append(packages / "tide/__init__.py", "from hook import HEIGHT\n")
    for wanted in (5, 6):
        (packages / "hook.py").write_text(f"HEIGHT = {wanted}")
        os.utime(packages / "hook.py", (1, 1))
        assert height(install(tmp_path / "env", tmp_path)) == wanted


def test_a_revision_with_a_submodule_in_its_code_is_refused(repository):
    link = f"160000,{git(repository, 'rev-parse', 'HEAD')},python/tide/plug"
    git(repository, "update-index", "--add", "--cacheinfo", link)
    git(repository, "commit", "--quiet", "-m", "Add a submodule")
    with pytest.raises(ParityError, match="python/tide/plug is a submodule"):
        build(f"git+file://{repository}")


def test_a_new_file_makes_a_checkout_dirty_only_in_its_package(repository):
    append(repository / "reports/report.json", "{}")
    assert build(repository).dirty is False
    append(repository / "python/tide/new.py", "")
    assert build(repository).dirty is True


def test_a_copy_that_git_does_not_track_has_no_commit(repository):
    append(repository / "copy/tide/__init__.py", "")
    assert (build(repository / "copy").commit, build(repository / "copy").dirty) == (None, None)


def test_a_tag_or_a_leftover_version_never_excuses_a_build_from_a_cell(repository):
    append(repository / "python/tide/_version.py", "__version__ = version = '1.0'\n")
    assert (build(repository).version, build(repository).release) == ("1.0", None)
    git(repository, "tag", "v1.2", "HEAD~1")
    assert (build(repository).version, build(repository).release) == ("1.2+1", None)
    git(repository, "add", "--force", "python/tide/_version.py")
    assert build(repository).release is None


def test_a_revision_has_the_files_that_an_archive_would_leave_out(repository):
    commit(repository, "Hide", {".gitattributes": "*.py export-ignore\n"})
    before = git(repository, "ls-files", "--stage")
    assert (build(f"git+file://{repository}").packages[0] / "__init__.py").read_text() == "HEIGHT = 1\n"
    assert git(repository, "ls-files", "--stage") == before


def test_a_remote_branch_is_fetched_as_it_is_now(repository, tmp_path, monkeypatch):
    redirect = {"COUNT": "1", "KEY_0": f"url.{tmp_path}/.insteadOf", "VALUE_0": "https://example.invalid/"}
    for name, value in redirect.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    for height in (2, 3):
        newest = commit(repository, "Rise", {CODE: f"HEIGHT = {height}\n"})
        for revision in ("@main", "", f"@{newest}"):
            assert build(f"git+https://example.invalid/tide{revision}").commit == newest


@pytest.mark.parametrize(
    ("revision", "message"), [("{}@nowhere", "has no revision"), ("{}/nowhere@main", "cannot read")]
)
def test_a_revision_that_is_not_there_is_refused(repository, revision, message):
    with pytest.raises(ParityError, match=message):
        build("git+file://" + revision.format(repository))


def test_a_broken_pyproject_is_named(repository):
    declare(repository, "six >< 1")
    with pytest.raises(ParityError, match=r"pyproject\.toml"):
        build(repository)


def test_the_commits_between_two_follow_first_parents_where_they_can(repository):
    start = git(repository, "rev-parse", "HEAD")
    git(repository, "checkout", "--quiet", "-b", "side")
    side = [commit(repository, "Side", {"side": "a"}) for _ in range(2)]
    git(repository, "checkout", "--quiet", "main")
    own = commit(repository, "Own", {"own": "a"})
    git(repository, "merge", "--quiet", "--no-edit", "side")
    merge = git(repository, "rev-parse", "HEAD")
    assert commits_after(repository, start, merge) == [own, merge]
    assert commits_after(repository, side[0], merge) == [side[1], merge]
    assert commits_after(repository, own, side[1]) is None
