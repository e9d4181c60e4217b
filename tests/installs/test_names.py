"""How a build is written and labelled, and what is said of one that is none."""

import sys

import pytest

import route_parity
from route_parity import ParityError
from route_parity.core.known import Entry
from route_parity.core.labels import is_name
from route_parity.core.secrets import hide_in_addresses
from route_parity.runner.invocation import ReproCommand
from route_parity.runner.options import options_of
from route_parity.runner.settings import Settings, load_config

WHEEL = "sglang-1.0.2.dev0-py3-none-any.whl"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checkouts = ["fork/python", "old/fork/python", "flat", "1.0.1/python", "my fork, v2/python", "latest/python"]
    files = [f"{each}/sglang/__init__.py" for each in [*checkouts, "env/lib/python3.12/site-packages"]]
    for file in [*files, "env/bin/python", ".venv/bin/python3.12", f"dist/{WHEEL}", f"old/dist/{WHEEL}", "notes.txt"]:
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / file).touch()


def labels(*builds):
    return [choice.name.label for choice in options_of(Settings(releases=builds)).builds]


@pytest.mark.parametrize(
    ("written", "label"),
    [
        ("1.0.1", "1.0.1"),
        ("v1.0.1", "1.0.1"),
        ("sglang:1.0.1", "1.0.1"),
        ("latest", "latest"),
        ("./fork", "fork"),
        ("fork/", "fork"),
        ("fork/python", "fork"),
        ("fork/python/sglang", "fork"),
        ("flat", "flat"),
        ("./1.0.1", "checkout-1.0.1"),
        ("./latest", "checkout-latest"),
        ("my fork, v2", "my-fork-v2"),
        (f"dist/{WHEEL}", "1.0.2.dev0+wheel"),
        ("env", "env"),
        ("env/bin/python", "env"),
        (".venv/bin/python3.12", "venv"),
        ("git+file:///src/sglang@main", "sglang-main"),
        ("git+file:///src/sglang", "sglang-HEAD"),
        ("git+https://example.invalid/team/sglang.git@fix/tools", "sglang-fix-tools"),
        (f"git+ssh://git@example.invalid:22/team/sglang@{'ab' * 20}", "sglang-ababababab"),
    ],
)
def test_a_label_can_stand_in_an_id_and_in_known_drift(written, label):
    assert labels(written) == [label]
    if label != "latest":
        entry = Entry(cause="tool-keys-sorted", families=("qwen3",), releases=(label,), reason="Seen.")
        assert entry.has_release(label) and entry.named_releases == [label] and not entry.has_release("0.5.20")


def test_drift_that_is_accepted_for_a_release_is_not_accepted_for_a_checkout():
    entry = Entry(cause="tool-keys-sorted", families=("qwen3",), releases=("1.0.1", ">=0.5"), reason="Seen.")
    assert not any(map(entry.has_release, labels("./fork", "./1.0.1", "env")))
    assert entry.has_release(*labels(f"dist/{WHEEL}"))


def test_two_builds_never_share_a_label(tmp_path):
    assert labels("fork", "./fork/python") == ["fork"]
    here, old = labels("fork", "old/fork")
    assert (old, is_name(here), here != old) == ("old-fork", True, True)
    assert labels(f"dist/{WHEEL}", f"old/dist/{WHEEL}")[1] == "1.0.2.dev0+wheel.old"
    with pytest.raises(ParityError, match="would both be labelled"):
        labels("git+file:///src/sglang@HEAD~1", "git+file:///src/sglang@HEAD^1")


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("./frok", "no such file or folder"),
        ("dist", "not a checkout that holds the sglang package"),
        ("notes.txt", "not a checkout"),
        ("0.4.0", "too old"),
        ("sglnag:1.0.1", "did you mean 'sglang'"),
        ("env/lib/python3.12/site-packages", "give that environment"),
        ("git+/src/sglang@main", "not a git revision"),
        ("git+file:///src/sglang@", "not a git revision"),
        ("git+file:///src/sglang@--all", "not a git revision"),
        ("git+https://me:SECRET@example.invalid/sglang@main", "does not take a URL with a user"),
        ("git+https://SECRET@example.invalid/sglang", "does not take a URL with a user"),
    ],
)
def test_what_is_no_build_is_refused(written, message):
    with pytest.raises(ParityError, match=message) as refusal:
        labels(written)
    assert "SECRET" not in str(refusal.value)


def test_a_route_has_a_builds_label_in_cells_and_its_path_in_a_repro_line():
    settings = Settings(routes=("chat@git+file:///src/sglang@main,chat@./fork,chat@1.0.1",))
    assert [route.name for route in options_of(settings).routes] == ["chat@sglang-main", "chat@fork", "chat@1.0.1"]
    assert settings.routes[0] in ReproCommand(settings, Settings(), None)("qwen3/fork/tools/one")
    assert "--release ./fork" in ReproCommand(Settings(releases=("./fork",)), Settings(), None)("qwen3/fork/tools/one")
    assert hide_in_addresses(settings.routes[0]) == settings.routes[0]


def test_a_route_does_not_take_credentials_in_its_build():
    with pytest.raises(ParityError, match="not a URL with a user") as refusal:
        options_of(Settings(routes=("chat@1.0.1,chat@git+https://me:SECRET@example.invalid/sglang@main",)))
    assert "SECRET" not in str(refusal.value)


def test_one_checkout_by_two_paths_is_not_compared_with_itself():
    with pytest.raises(ParityError, match="same route"):
        route_parity.run(routes="chat@./fork,chat@fork/python", cases="basic/plain")


def test_a_cell_of_a_build_that_was_not_given_says_so():
    with pytest.raises(ParityError, match="fork is not one of this run's builds"):
        route_parity.run(cases="qwen3/fork/tools/one")


def test_builds_in_a_config_file_are_relative_to_it(tmp_path):
    config = tmp_path / "old/route-parity.yaml"
    config.write_text("releases: [./fork, 1.0.1]\nroutes: chat@git+file://fork@main,chat@fork,renderers@0.1.7")
    options = options_of(load_config(config))
    places = [each.name.place for each in (*options.builds, options.routes[0].build, options.routes[1].build)]
    package = f"{tmp_path}/old/fork/python/sglang"
    assert places == [package, "1.0.1", f"{tmp_path}/old/fork", package]
    assert options.routes[2].library_version == "0.1.7"


@pytest.mark.parametrize("entry", ["fork", "fork/python", "/nowhere:flat"])
def test_a_pythonpath_that_would_shadow_the_engine_is_refused(entry, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", entry)
    with pytest.raises(ParityError, match=r"PYTHONPATH holds a copy of SGLang.*give it as --release"):
        route_parity.Checker(releases="1.0.1")
    route_parity.Checker(releases=["1.0.1", entry.rpartition(":")[2]]).close()


def test_an_environment_without_the_engine_is_refused():
    with pytest.raises(ParityError, match="cannot import sglang"):
        route_parity.Checker(releases=sys.executable)
