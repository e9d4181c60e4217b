import pytest

from route_parity.runner.invocation import ReproCommand, server_flags
from route_parity.runner.settings import Settings, overridden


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
