import json
import shlex
import sys

import pytest

from route_parity.engines.sglang.public_flags import hidden_texts, public_flags
from route_parity.system.process import Process
from sample_secrets import SHOWN_URL, URL


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("--tool-call-parser qwen --tp=8 --mem-fraction-static 0.85 --context-length 262144", None),
        ("--chat-template /t/ours.jinja --kv-cache-dtype fp8_e4m3 --new-flag auto", None),
        ("""--default-chat-template-kwargs '{"enable_thinking":false}'""", None),
        ("--new-flag SECRET --other=SECRET --pin 123456", "--new-flag [hidden] --other=[hidden] --pin [hidden]"),
        ("--tool-call-parser qwen SECRET -pSECRET", "--tool-call-parser qwen [hidden] [hidden]"),
        ("'--new-flag SECRET'", "[hidden]"),
        ("""--model-loader-extra-config '{"token": "SECRET"}'""", "--model-loader-extra-config [hidden]"),
        (
            """--json-model-override-args '{"a": [4, "SECRET"], "sk-SECRET": 1}'""",
            """--json-model-override-args '{"a": [4, "[hidden]"], "[hidden]": 1}'""",
        ),
        (f"--tokenizer-path {URL} --load-format {URL}", f"--tokenizer-path {SHOWN_URL} --load-format [hidden]"),
    ],
)
def test_a_flags_value_is_shown_only_if_it_is_known_to_be_harmless(given, shown):
    assert list(public_flags(shlex.split(given))) == shlex.split(shown or given)


def test_a_log_loses_hidden_values_however_the_server_quotes_them():
    config = json.dumps({"token": "SECRET-é", "nested": {"url": "s3://me:SECRET%2Fa@host"}}, indent=1)
    flags = ["--tool-call-parser", "qwen", "--extra-config", config, f"--long={'SECRET' * 100}", "--short", "pw"]
    echo = (
        "import json, sys, urllib.parse as u; words = sys.argv[1:]; data = json.loads(words[3]); print(words);"
        "print(data); print(u.unquote(data['nested']['url'])[8:-5]); print('x' * 490, words[4]); print(*words)"
    )
    with Process([sys.executable, "-c", echo, *flags], secrets=hidden_texts(flags)) as process:
        process.wait()
        log = process.log.tail()
    assert "SEC" not in log and "{'token': '[hidden]'" in log
    assert log.endswith("--tool-call-parser qwen --extra-config [hidden] --long=[hidden] --short [hidden]")
