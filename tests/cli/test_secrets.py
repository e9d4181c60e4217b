"""Secrets in flags and in logged requests reach no output of the command."""

import json
import shlex
import subprocess

import pytest

from proxy import proxy
from sample_secrets import DOCKER, SHOWN_URL, URL
from support import ask, cli, own_family, saved

BARE_TOOL = {"type": "function", "function": {"name": "f"}}


def leaks(result, folder):
    texts = {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}
    return [name for name, text in (texts | {"terminal": result.stdout + result.stderr}).items() if "SECRET" in text]


@pytest.mark.engine
def test_a_pasted_docker_line_runs_and_its_repro_line_asks_for_what_is_hidden(tmp_path):
    flags = own_family(tmp_path, "{{ link }} {{ home }} {{ messages[0].role }}", server_args=["--api-key", "SECRET"])
    (tmp_path / "one.json").write_text(json.dumps({"messages": [{"role": "developer", "content": "Hi"}]}))
    pasted = (
        f"""{DOCKER} image python -m sglang.launch_server --model-loader-extra-config '{{"token": "SECRET"}}' """
        f"""--default-chat-template-kwargs '{{"home": "{URL}"}}'"""
    )
    flags += ["--server-arg", pasted, "--template-kwarg", f"link={URL}", "--renderer-option", f"link={URL}"]
    result = cli("run", *flags, "--requests", "one.json", cwd=tmp_path)
    assert (result.returncode, leaks(result, tmp_path / "reports")) == (1, [])
    assert "the template gets [hidden]" in result.stderr
    report = saved(tmp_path / "reports")
    assert report["run"]["families"]["mine"]["server_args"][:2] == ["--model-loader-extra-config", "[hidden]"]
    (cell,) = report["cells"]
    assert cell["evidence"]["prompt"] == f"{SHOWN_URL} {SHOWN_URL} system"
    again = subprocess.run(cell["repro"], shell=True, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert again.returncode == 2 and "--server-arg: put the real value in place of [hidden]" in again.stderr


@pytest.mark.engine
def test_a_server_that_fails_to_start_does_not_show_its_arguments(tmp_path):
    flags = own_family(tmp_path, "{{ messages }}", server_args=["--no-such-flag", "SECRET-manifest"])
    result = cli("run", *flags, f"--server-arg=--nor-this={URL}", "--case", "basic/plain", cwd=tmp_path)
    assert (result.returncode, leaks(result, tmp_path / "reports")) == (2, [])
    note = saved(tmp_path / "reports")["cells"][0]["note"]
    assert note.endswith("unrecognized arguments: --no-such-flag [hidden] --nor-this=[hidden]")


@pytest.mark.parametrize(
    "arguments",
    [
        f"run --timeout {URL}",
        f"run --out {URL}",
        f"run --config {URL}",
        f"run --served-model {URL}",
        "run --model me:SECRET@host",
        "run --template-kwarg SECRET",
        "run --server-arg --api-key SECRET",
        "run --url http://127.0.0.1:9 --header 'Bearer SECRET: x'",
        "run --url http://127.0.0.1:9 --header 'X-Key: a$bSECRET'",
        "run --url http://127.0.0.1:9 --api-key-env AKIA7SECRET4EXAMPLE",
        f"repro {URL}",
        f"report {URL}",
        URL,
    ],
)
def test_a_mistyped_value_is_not_echoed(tmp_path, arguments):
    result = cli(*shlex.split(arguments), cwd=tmp_path)
    assert (result.returncode, "Traceback" in result.stderr, leaks(result, tmp_path)) == (2, False, [])
    assert not list(tmp_path.rglob("*SECRET*"))


@pytest.mark.engine
def test_a_logged_requests_credentials_are_not_sent_shown_or_saved(live, tmp_path):
    plain = ask(tools=[BARE_TOOL], chat_template_kwargs={"enable_thinking": False})
    logged = plain | {
        "api_key": "SECRET",
        "extra_headers": {"Authorization": "Bearer SECRET"},
        "extra_query": {"code": "SECRET"},
        "api_base": URL,
        "aws_access_key_id": "SECRET",
        "watermark": {"key": "SECRET"},
        "metadata": {"user_api_key": "SECRET", "attempt": 2},
        "acme": ["tenant-7", "auto"],
        "extra_body": {"accessToken": "SECRET", "acme": "tenant-7", "regex": "a+"},
    }
    with proxy(live) as server:
        log = f"{json.dumps(logged)}\n{json.dumps(plain)}\n{json.dumps(logged)}"
        result = cli("run", "--url", server.url, "--requests", "-", cwd=tmp_path, stdin=log)
    assert (result.returncode, leaks(result, tmp_path)) == (1, [])
    assert not [call for call in server.calls if b"SECRET" in call.raw]
    first, second, _ = (cell["evidence"] for cell in saved(tmp_path / "reports")["cells"])
    assert json.loads(first["request"]) == plain | {
        "metadata": {"user_api_key": "[hidden]", "attempt": 2},
        "acme": ["[hidden]", "auto"],
        "extra_body": {"acme": "[hidden]", "regex": "a+"},
    }
    assert (first["prompt"], first["edits"]) == (second["prompt"], second["edits"])
    assert result.stderr.count("warning: the request field 'api_key' is not sent or saved") == 1
    assert result.stderr.count("warning: a credential in the request field 'metadata'") == 1
    # A gateway may read a field of its own, so that goes out as written.
    assert [call.body["acme"] for call in server.calls if call.is_chat("acme")] == [["tenant-7", "auto"]] * 2
