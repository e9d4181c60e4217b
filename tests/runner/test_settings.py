import pytest

from route_parity.core.errors import InputError
from route_parity.runner.settings import load_config, overridden
from support import cli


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
