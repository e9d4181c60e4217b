"""Secrets in settings and in logged requests reach no output."""

import json
import shlex
import subprocess
import sys

import httpx
import pytest

import route_parity
from proxy import proxy
from route_parity.core.case import request_text
from route_parity.core.errors import ParityError
from route_parity.core.request_fields import as_replayed
from route_parity.core.secrets import hide_in_addresses, hide_in_urls
from route_parity.engines.sglang.flags import with_template_defaults
from route_parity.engines.sglang.pasted import sglang_flags
from route_parity.engines.sglang.public_flags import hidden_texts, public_flags
from route_parity.runner.invocation import ReproCommand, differences
from route_parity.runner.settings import Settings
from route_parity.system.process import Process
from support import ask, cli, saved, serving

URL = "https://me:SECRET-pass@127.0.0.1:9/x?key=SECRET-query"
SHOWN_URL = "https://[hidden]@127.0.0.1:9/x?[hidden]"
DOCKER = "docker run --rm -it --gpus all --env HF_TOKEN=SECRET -e X=SECRET --env=Y=SECRET -v /a:/b --ipc=host"
BARE_TOOL = {"type": "function", "function": {"name": "f"}}


def leaks(result, folder):
    texts = {path.name: path.read_text() for path in folder.rglob("*") if path.is_file()}
    return [name for name, text in (texts | {"terminal": result.stdout + result.stderr}).items() if "SECRET" in text]


def own_family(folder, template, **manifest):
    (folder / "t.jinja").write_text(template)
    (folder / "mine.yaml").write_text(json.dumps({"model": "a/b", "template": {"file": "t.jinja"}, **manifest}))
    return ["--family-path", folder, "--family", "mine", "--release", "1.0.1"]


@pytest.mark.parametrize(
    "pasted",
    [
        [f"{DOCKER} image python3 -m sglang.launch_server --model-path /m --tp 2"],
        [f"# Don't edit.\nsudo {DOCKER} \\\n  image sglang serve org/model --tp 2 > log 2>&1 &"],
        [f"{DOCKER} image bash -lc 'pip install --pre x && python -m sglang.launch_server --tp 2 | tee -a log'"],
        [f"{DOCKER} --entrypoint /start -d image --tp 2"],
        [f"{DOCKER} image python -m sglang.launch_server", "--tp", "2"],
        ["--tp 2", "podman run -e X=SECRET image"],
        ["srun --gpus 8 --export=X=SECRET python -m sglang.launch_server --tp 2"],
        [*DOCKER.split(), "image", "python", "-m", "sglang.launch_server", "--tp", "2"],
    ],
)
def test_only_sglangs_own_flags_are_taken_from_a_command(pasted):
    assert sglang_flags(pasted) == ("--tp", "2")


@pytest.mark.parametrize("pasted", ["docker run --new-switch image --env X=SECRET", "--a=SECRET'"])
def test_a_command_that_cannot_be_read_is_not_quoted(pasted):
    with pytest.raises(ParityError, match=r"^cannot (?!.*SECRET)"):
        sglang_flags([pasted])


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


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"unknown '{URL}'; try again", f"unknown '{SHOWN_URL}'; try again"),
        ("redis://:SECRET@host:1/0", "redis://[hidden]@host:1/0"),
        ("http://me:SE/C#R@ET@host/x", "http://[hidden]@host/x"),
        ("http://me:SE?CRET@host", "http://[hidden]"),
        ("http://host/?a=b@SECRET", "http://[hidden]"),
        ("http://me:SECRET", "http://[hidden]"),
        ("http://host/#token=SECRET", "http://host/#[hidden]"),
        ("https:/me:SECRET@host/x: no such file", "https:/[hidden]@host/x: no such file"),
        ("me:SECRET@host:80/v1?key=SECRET", "[hidden]@host:80/v1?[hidden]"),
        ("http://[::1]:80/v1#top, chat@1.0.1 and org/name@main: which?", None),
    ],
)
def test_an_address_in_a_message_loses_its_credentials(text, shown):
    assert hide_in_addresses(text) == (shown or text) == hide_in_addresses(shown or text)


def test_ordinary_text_is_not_taken_for_a_url():
    text = "Write to mailto:crew@example.org, or see https://example.org/help. Ready?a=yes"
    assert hide_in_urls(text) == text


def test_a_log_loses_hidden_values_however_the_server_quotes_them():
    config = json.dumps({"token": "SECRET-é", "nested": {"url": "s3://me:SECRET%2Fa@host"}}, indent=1)
    flags = ["--tool-call-parser", "qwen", "--extra-config", config, f"--long={'SECRET' * 100}", "--short", "pw"]
    echo = (
        "import json, sys, urllib.parse as u; words = sys.argv[1:]; data = json.loads(words[3]); print(words);"
        "print(data); print(u.unquote(data['nested']['url'])[8:-5]); print('x' * 490, words[4]); print(*words)"
    )
    with Process([sys.executable, "-c", echo, *flags], secrets=hidden_texts(flags)) as process:
        process.wait()
        log = process.log_tail()
    assert "SEC" not in log and "{'token': '[hidden]'" in log
    assert log.endswith("--tool-call-parser qwen --extra-config [hidden] --long=[hidden] --short [hidden]")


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


def test_a_server_that_fails_to_start_does_not_show_its_arguments(tmp_path):
    flags = own_family(tmp_path, "{{ messages }}", server_args=["--no-such-flag", "SECRET-manifest"])
    result = cli("run", *flags, f"--server-arg=--nor-this={URL}", "--case", "basic/plain", cwd=tmp_path)
    assert (result.returncode, leaks(result, tmp_path / "reports")) == (2, [])
    note = saved(tmp_path / "reports")["cells"][0]["note"]
    assert note.endswith("unrecognized arguments: --no-such-flag [hidden] --nor-this=[hidden]")


def test_serve_gives_the_server_real_values_and_merged_template_defaults(tmp_path):
    in_manifest = ["--default-chat-template-kwargs", '{"a": "manifest", "b": "manifest"}']
    flags = own_family(tmp_path, "{{ messages }}", server_args=in_manifest)
    given = """--default-chat-template-kwargs='{"b": "flag", "c": "flag"}' --weight-version SECRET"""
    with serving(*flags, f"--server-arg={given}", "--template-kwarg", "c=kwarg", cwd=tmp_path) as url:
        info = httpx.get(f"{url}/server_info", trust_env=False).json()
    assert info["default_chat_template_kwargs"] == {"a": "manifest", "b": "flag", "c": "kwarg"}
    assert info["weight_version"] == "SECRET"


@pytest.mark.parametrize("value", [["{SECRET"], ['"SECRET"'], []])
def test_template_defaults_that_are_no_object_are_refused_unquoted(value):
    with pytest.raises(ParityError, match=r"takes a JSON object(?!.*SECRET)"):
        with_template_defaults(["--default-chat-template-kwargs", *value])


@pytest.mark.parametrize("name", ["models", "sie", "releases", "families", "served_models", "ca_bundles"])
def test_a_setting_that_has_no_use_for_credentials_refuses_them(name):
    value = URL.partition("?")[0]
    with pytest.raises(ParityError, match=r"^--[\w-]+ does not take a URL with a user, a password or a query$"):
        route_parity.Checker(**{name: value})


def test_a_manifests_model_takes_no_credentials(tmp_path):
    own_family(tmp_path, "", model=URL)
    with pytest.raises(ParityError, match=r"mine.yaml:1: `model` is a repo's name(?!.*SECRET)"):
        route_parity.Checker(family_paths=(str(tmp_path),))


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


@pytest.mark.parametrize("name", ["template_kwargs", "renderer_options"])
def test_a_hidden_option_is_asked_for(name):
    settings = Settings(**{name: {"link": [URL]}})
    assert "SECRET" not in ReproCommand(settings, Settings(), None)("a/1/b")
    public = differences(settings, Settings())
    assert public == {name: {"link": [SHOWN_URL]}}
    with pytest.raises(ParityError, match=r"put the real value in place of \[hidden\]"):
        route_parity.Checker(**public)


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


def test_an_mcp_tool_loses_its_credentials():
    tool = {"type": "mcp", "server_url": URL, "authorization": "SECRET", "headers": {"X-Team": "SECRET"}}
    (shown,) = as_replayed(ask(tools=[tool]))["tools"]
    assert shown == tool | {"server_url": SHOWN_URL, "authorization": "[hidden]", "headers": {"X-Team": "[hidden]"}}


def test_a_written_request_loses_only_its_transport_fields():
    kept = ask(acme="ours", add_bos_token=True, prompt_cache_key="k", truncate_prompt_tokens=9)
    assert request_text({"api_key": "SECRET", **kept, "headers": {"a": "SECRET"}}) == json.dumps(kept)
