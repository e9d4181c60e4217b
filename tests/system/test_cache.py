import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import route_parity
from route_parity.core.errors import EngineError
from route_parity.system import cache
from support import cli


def test_two_runs_build_a_folder_once_and_a_half_built_one_is_built_again(own_cache):
    builds = []

    def build(folder):
        builds.append(threading.get_ident())
        assert not list(folder.iterdir())
        time.sleep(0.2)
        (folder / "content").touch()

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: cache.cached_folder("kind", "name", "recipe", build), range(2))
    assert (first, len(builds)) == (second, 1)
    (first / ".complete").unlink()
    assert (cache.cached_folder("kind", "name", "recipe", build), len(builds)) == (first, 2)


def test_a_build_that_failed_is_tried_again_by_the_next_run(own_cache):
    def fail(folder):
        raise EngineError("offline")

    for build in (fail, lambda folder: None):
        with pytest.raises(EngineError, match="offline"):
            cache.cached_folder("kind", "name", "", build)
    route_parity.Checker().close()
    assert cache.cached_folder("kind", "name", "", lambda folder: None).is_dir()


def test_a_cache_that_cannot_be_written_says_how_to_move_it(tmp_path):
    (tmp_path / "file").touch()
    result = cli(
        "run",
        "--family",
        "qwen3",
        "--release",
        "0.5.10.post1",
        cwd=tmp_path,
        env={"ROUTE_PARITY_CACHE": str(tmp_path / "file/cache")},
    )
    assert (result.returncode, "ROUTE_PARITY_CACHE moves it" in result.stdout) == (2, True)
