from route_parity.system import cache
from support import cli


def test_the_cache_command_clears_only_what_it_built(own_cache):
    kept, gone = (cache.cached_folder("kind", name, "", lambda folder: None) for name in ("keep", "drop"))
    (own_cache / "kind/mine").mkdir()
    assert kept.name in cli("cache", cwd=own_cache).stdout
    assert cli("cache", "clear", "drop", cwd=own_cache).returncode == 0
    assert (kept.exists(), gone.exists()) == (True, False)
    cli("cache", "clear", cwd=own_cache)
    assert (kept.exists(), (own_cache / "kind/mine").exists()) == (False, True)
