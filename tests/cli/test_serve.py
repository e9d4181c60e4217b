import socket

import httpx
import pytest

from support import cli, own_family, serving

pytestmark = pytest.mark.engine


def test_serve_gives_the_server_real_values_and_merged_template_defaults(tmp_path):
    in_manifest = ["--default-chat-template-kwargs", '{"a": "manifest", "b": "manifest"}']
    flags = own_family(tmp_path, "{{ messages }}", server_args=in_manifest)
    given = """--default-chat-template-kwargs='{"b": "flag", "c": "flag"}' --weight-version SECRET"""
    with serving(*flags, f"--server-arg={given}", "--template-kwarg", "c=kwarg", cwd=tmp_path) as url:
        info = httpx.get(f"{url}/server_info", trust_env=False).json()
    assert info["default_chat_template_kwargs"] == {"a": "manifest", "b": "flag", "c": "kwarg"}
    assert info["weight_version"] == "SECRET"


def test_a_busy_port_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli(
            "serve", "--family", "qwen3", "--release", "0.5.10.post1", "--port", taken.getsockname()[1], cwd=tmp_path
        )
    assert (result.returncode, "cannot listen on port" in result.stderr) == (2, True)
