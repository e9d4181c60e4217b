"""A cached folder that is no longer as it was built is never used."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from route_parity.core.errors import EngineError
from route_parity.core.progress import SILENT, Progress
from route_parity.models.manifest import load_manifests
from route_parity.models.standin import stand_in_folder
from route_parity.system import cache, checksums
from route_parity.system.places import cache_root


class Notices(Progress):
    def __init__(self):
        self.said = []

    def notice(self, message):
        self.said.append(message)


def content(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def build(folder):
    (folder / "template").write_text("as built")
    (folder / "config").write_text("{}")


def checked(progress=SILENT, build=build, name="name"):
    return cache.checked_folder("kind", name, "recipe", build, progress)


def add_in_a_subfolder(folder):
    (folder / "more").mkdir()
    (folder / "more/template").touch()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path))
    return checked()


@pytest.mark.parametrize(
    ("harm", "said"),
    [
        (lambda folder: (folder / "template").write_text("as BUILT"), "template has changed"),
        (lambda folder: (folder / "config").unlink(), "config is missing"),
        (lambda folder: (folder / "extra").touch(), "extra was added"),
        (add_in_a_subfolder, "more/template was added"),
        (lambda folder: (folder / "link").symlink_to(folder.parent), "link was added"),
        (lambda folder: (folder / ".checksums").unlink(), ".checksums cannot be read"),
        (lambda folder: (folder / ".checksums").write_text("[]"), ".checksums has changed"),
        (lambda folder: shutil.copytree(checked(name="other"), folder, dirs_exist_ok=True), "files of other-"),
    ],
)
def test_a_damaged_folder_is_built_again_with_one_notice(folder, harm, said):
    as_built, notices = content(folder), Notices()
    harm(folder)
    assert [content(checked(notices)) for _ in range(2)] == [as_built] * 2
    assert len(notices.said) == 1 and said in notices.said[0]


def test_a_first_build_gives_no_notice_and_the_cache_command_can_size_and_remove_it(folder):
    notices = Notices()
    new = checked(notices, name="new")
    assert cache.size(new) == sum(map(len, content(new).values()))
    assert (notices.said, checksums.damage(new)) == ([], None)
    cache.remove(new)
    assert cache.entries() == [folder]


def test_a_cache_that_cannot_be_written_serves_a_whole_folder_and_refuses_a_damaged_one(folder):
    # Permissions do not stop root, but a folder in the place of the lock file does.
    lock = folder.with_name(f"{folder.name}.lock")
    lock.unlink(missing_ok=True)
    lock.mkdir()
    assert checked() == folder
    (folder / "template").write_text("edited")
    with pytest.raises(EngineError, match=r"is damaged \(template has changed\).*ROUTE_PARITY_CACHE moves it"):
        checked()


def test_a_folder_that_cannot_be_built_again_stays_refused_until_it_can(folder):
    def offline(folder):
        raise EngineError("offline")

    (folder / "template").write_text("edited")
    for _ in range(2):
        with pytest.raises(EngineError, match=r"is damaged \(template has changed\).*cannot be built again: offline"):
            checked(build=offline)
    cache.forget_failures()
    assert (checked() / "template").read_text() == "as built"


def test_two_runs_that_find_the_damage_build_once_and_leave_the_folder_in_place_meanwhile(folder, monkeypatch):
    (folder / "extra").touch()
    both_found_it, lock, seen_while_building = threading.Barrier(2, timeout=60), cache.FileLock, []

    def lock_together(path):
        both_found_it.wait()
        return lock(path)

    def watched_build(staged):
        seen_while_building.append((folder / "template").read_text())
        build(staged)

    monkeypatch.setattr(cache, "FileLock", lock_together)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: checked(build=watched_build), range(2))) == [folder] * 2
    assert (seen_while_building, (folder / "extra").exists()) == (["as built"], False)


@pytest.mark.engine
def test_a_family_is_built_as_before_though_it_and_both_its_downloads_are_damaged(tmp_path, monkeypatch):
    manifest = load_manifests()["qwen3"]
    monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path))
    family = stand_in_folder("qwen3", manifest, SILENT)
    as_built, notices = content(family), Notices()
    damaged = [
        *cache_root().glob(f"downloads/trl-*/templates/{manifest.template.trl}"),
        family / "chat_template.jinja",
        *cache_root().glob("downloads/tokenizer-*/tokenizer.json"),
    ]
    for file in damaged:
        assert file.stat().st_nlink == 1, "an edit would reach the cache of uv or of the Hub"
        file.write_text("edited")
    assert content(stand_in_folder("qwen3", manifest, notices)) == as_built
    assert [sum(f"{file.name} has changed" in each for each in notices.said) for file in damaged] == [1, 1, 1]
