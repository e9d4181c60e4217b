"""Live servers, through a proxy that fails as networks and gateways do."""

import json
import re
import signal
import ssl
import subprocess
import threading
import time

import pytest
import trustme

import route_parity
from proxy import CHAT, RESET, Answer, proxy
from route_parity import ParityError
from route_parity.engines.sglang.readout import prompt_ids
from route_parity.system import endpoint
from support import COMMAND, TOOL, ask, cli, saved, write_requests

pytestmark = pytest.mark.engine

NO_DESCRIPTION = {"type": "function", "function": {"name": "tide"}}


@pytest.fixture
def three(tmp_path):
    return write_requests(tmp_path / "log.jsonl", ask("first"), ask("unlucky"), ask("third"))


@pytest.fixture
def pauses(monkeypatch):
    """The waits between retries, which are noted and not waited."""
    waits = []
    monkeypatch.setattr(endpoint, "_sleep", waits.append)
    return waits


def verdicts(report):
    return [cell.verdict for cell in report.cells]


def test_a_live_server_gives_the_cells_of_one_that_the_run_starts(live):
    def cells(**settings):
        chosen = ["tools/*", "roles/*", "endings/*", "exchange/arguments/*", "controls/*", "media/*"]
        report = route_parity.run(cases=chosen, **settings)
        return [(c.id, c.verdict, c.prompt_tokens, c.causes, c.signature, c.stand_in) for c in report.cells]

    assert cells(url=live, concurrency=4) == cells(families="qwen3", releases="1.0.1")


def test_a_request_reaches_the_wire_as_written(live, tmp_path):
    written = '"tools": [{"function": {"parameters": {"z": 1.50, "a": [1E3, -0]}, "name": "f"}, "type": "function"}]'
    (tmp_path / "one.json").write_text(
        f'{{{written}, "model": "mine", "messages": [{{"content": "x", "role": "user"}}]}}'
    )
    with proxy(live) as server:
        route_parity.run(url=f"{server.url}/v1/", requests=tmp_path / "one.json")
    sent = [call.raw.decode() for call in server.calls if call.path == CHAT][-1]
    assert (
        sent
        == f'{{{written}, "model": "Qwen/Qwen3-8B", "messages": [{{"content": "x", "role": "user"}}], "max_tokens": 1}}'
    )
    assert {call.path for call in server.calls} == {"/server_info", "/generate", CHAT, "/v1/detokenize"}


def without_usage(call):
    answer = call.forward()
    del answer.body["usage"]
    return answer


def cut_stream(call):
    call.body |= {"stream": True, "stream_options": {"include_usage": True}}
    return Answer(call.forward().body.replace(b"data: [DONE]", b""))


@pytest.mark.parametrize(
    ("fault", "note"),
    [
        (lambda call: RESET, "no reply"),
        (lambda call: time.sleep(6), "within 3 s"),
        (lambda call: Answer(call.forward().body, cut=True), "no reply"),
        (cut_stream, "cut reply"),
        (lambda call: Answer(b"<html><h1>Welcome</h1></html>"), "unreadable"),
        (lambda call: Answer(b"<html><h1>Forbidden</h1></html>", 403), "HTTP 403: Forbidden"),
        (lambda call: Answer({"error": "slow down"}, 429), "HTTP 429"),
        (without_usage, "without prompt_tokens"),
        (
            lambda call: Answer({"error": {"message": "route-parity stub called: torch.zeros"}}, 500),
            "torch.zeros",
        ),
    ],
)
def test_a_failed_reading_is_unmeasured_and_the_rest_are_measured(live, three, pauses, fault, note):
    with proxy(live, lambda call: fault(call) if call.is_chat("unlucky") else None) as server:
        report = route_parity.run(url=server.url, requests=three, timeout=3, retries=1)
    assert (verdicts(report), report.exit_status) == (["match", "unmeasured", "match"], 2)
    assert note in list(report.cells)[1].note


def test_busy_replies_and_resets_are_retried_with_backoff(live, tmp_path, pauses):
    # Not told by its text, which the requests that make up for a failure have too.
    three = write_requests(tmp_path / "log.jsonl", ask("first"), ask(stop="unlucky"), ask("third"))
    faults = iter([Answer(b"loading", 503), RESET, Answer(b"wait", 429, {"Retry-After": "7"}), RESET])
    with proxy(live, lambda call: next(faults, None) if call.is_chat("unlucky") else None) as server:
        report = route_parity.run(url=server.url, requests=three)
    assert (verdicts(report), pauses) == (["match"] * 3, [0.25, 0.5, 7, 2])


@pytest.mark.parametrize(("times", "verdict"), [(1, "match"), (99, "drift")])
def test_a_5xx_is_a_refusal_only_if_it_repeats(live, three, times, verdict):
    faults = iter([Answer({"message": "boom"}, 500)] * times)
    with proxy(live, lambda call: next(faults, None) if call.is_chat("unlucky") else None) as server:
        assert verdicts(route_parity.run(url=server.url, requests=three)) == ["match", verdict, "match"]


@pytest.mark.parametrize("death", [RESET, Answer(b"<html>Bad Gateway</html>", 502)])
def test_a_server_that_dies_leaves_unmeasured_cells_and_is_not_hammered(live, tmp_path, pauses, death):
    log = write_requests(tmp_path / "log.jsonl", ask("first"), *(ask(f"later {n}") for n in range(40)))
    dead = threading.Event()

    def dies(call):
        if call.is_chat("later"):
            dead.set()
        return death if dead.is_set() else None

    with proxy(live, dies) as server:
        report = route_parity.run(url=server.url, requests=log, concurrency=1, retries=1)
    assert (verdicts(report), report.exit_status) == (["match"] + ["unmeasured"] * 40, 2)
    assert sum(call.is_chat("later") for call in server.calls) <= 2


def test_requests_in_flight_are_few_and_each_reading_is_its_own(live, tmp_path):
    log = write_requests(tmp_path / "log.jsonl", *(ask("go " * n + "on") for n in range(24)))
    flying, most = [], []

    def count(call):
        flying.append(call)
        most.append(len(flying))
        time.sleep(0.01 * (len(call.raw) % 3))
        answer = call.forward()
        flying.pop()
        return answer

    with proxy(live, count) as server:
        counts = [cell.prompt_tokens for cell in route_parity.run(url=server.url, requests=log).cells]
    assert max(most) == 1
    assert counts == [(counts[0][0] + n,) * 2 for n in range(24)]


@pytest.mark.parametrize(
    ("fault", "settings", "message"),
    [
        (lambda call: Answer({"error": "Unauthorized"}, 401), {}, "--api-key-env"),
        (lambda call: Answer(b"<html>Not Found</html>", 404), {}, "Check the URL"),
        (
            lambda call: Answer({"error": "no such model"}, 404) if call.is_chat() else None,
            {},
            "--served-model",
        ),
        (lambda call: RESET, {}, "no reply from"),
        (lambda call: None, {"families": "glm-5"}, "does not use the template of glm-5"),
        (lambda call: None, {"families": "qwen3.5"}, r"It renders as .*qwen3\b"),
        (lambda call: None, {"releases": "0.5.20"}, "these routes run 1.0.1"),
    ],
)
def test_a_wrong_set_up_is_one_error_before_any_case_is_sent(live, pauses, fault, settings, message):
    with proxy(live, fault) as server, pytest.raises(ParityError, match=message):
        route_parity.run(url=server.url, **settings)
    assert len(server.calls) < 12


def hiding_ids(call):
    answer = call.forward()
    if call.is_chat():
        answer.body = {"usage": answer.body["usage"], "choices": []}
    return answer


@pytest.mark.parametrize(("evidence", "status"), [("ids", 2), ("count", 0)])
def test_equal_counts_pass_only_when_asked(live, three, evidence, status):
    with proxy(live, hiding_ids) as server:
        report = route_parity.run(url=server.url, requests=three, evidence=evidence)
    assert (verdicts(report), report.exit_status) == (["same-count"] * 3, status)
    assert "route-parity serve" in next(iter(report.cells)).note


def test_unequal_counts_are_drift_with_no_guess_at_the_cause(live, tmp_path):
    with proxy(live, hiding_ids) as server:
        (cell,) = route_parity.run(
            url=server.url, requests=write_requests(tmp_path / "a.json", ask(tools=[NO_DESCRIPTION]))
        ).cells
    assert (cell.verdict, cell.causes) == ("drift", ("unexplained",))


@pytest.mark.parametrize("ignored", [(), ("return_input_ids_in_sglext",)])
def test_the_read_out_channel_is_found_by_trying(live, tmp_path, ignored):
    def like_a_model(call):
        for name in ignored if call.body else ():
            call.body.pop(name, None)
        answer = call.forward()
        answer.body = re.sub(r"prompt-ids:[^:]*:end", "Hi", json.dumps(answer.body)).encode()
        return answer

    log = write_requests(tmp_path / "log.jsonl", ask(tools=[TOOL]), ask(tools=[NO_DESCRIPTION]))
    with proxy(live, like_a_model) as server:
        cells = list(route_parity.run(url=server.url, requests=log).cells)
    assert [cell.causes for cell in cells] == [(), ("description-default-added", "parameters-default-added")]


def test_each_deployment_has_its_own_model_key_headers_and_certificates(live, three, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("FIRST_KEY", "key-one")
    monkeypatch.setenv("TEAM", "search")
    with proxy(live) as first, proxy(live, tls=tls) as second:
        settings = {
            "routes": f"chat={first.url},chat={second.url}",
            "requests": three,
            "api_key_envs": f"{first.url}=FIRST_KEY",
            "headers": f"{second.url}=X-Team: $TEAM",
            "served_models": f"{second.url}=alias",
            "retries": 0,
        }
        with pytest.raises(ParityError, match="CERTIFICATE_VERIFY_FAILED"):
            route_parity.run(**settings)
        with pytest.raises(ParityError, match="say whose key it is"):
            route_parity.run(**settings | {"api_key_envs": "FIRST_KEY"})
        assert verdicts(route_parity.run(**settings, ca_bundles=f"{second.url}={tmp_path / 'ca.pem'}")) == ["match"] * 3

    def seen(server):
        chats = (call for call in server.calls if call.is_chat())
        return {(call.body["model"], call.headers["authorization"], call.headers["x-team"]) for call in chats}

    assert (seen(first), seen(second)) == (
        {("Qwen/Qwen3-8B", "Bearer key-one", None)},
        {("alias", None, "search")},
    )


def test_no_secret_reaches_any_output(live, tmp_path):
    def leaky(call):
        if call.path == "/server_info":
            return Answer(call.forward().body | {"api_key": "SECRET-info", "admin_api_key": "SECRET-admin"})
        quoted = f"rejected {dict(call.headers)} for {call.path}"
        return Answer({"error": quoted}, 400) if call.is_chat('"stop"') else None

    log = write_requests(tmp_path / "log.jsonl", ask(stop="x"))
    with proxy(live, leaky) as server:
        url = server.url.replace("//", "//me:SECRET-pass%2F,word@")
        flags = ["--api-key-env", "KEY", "--header", "X-Token: SECRET-header", "--retries", "0"]
        env = {"KEY": "SECRET-key"}
        results = [
            cli(
                "run",
                "--requests",
                log,
                "--routes",
                f"queued={url},chat={url}",
                *flags,
                cwd=tmp_path,
                env=env,
            ),
            cli("repro", log, "--url", url, *flags, cwd=tmp_path, env=env),
            cli("run", "--url", url, "--api-key-env", "SECRET-pasted", "--out", "other", cwd=tmp_path),
        ]
    results.append(cli("run", "--url", url, *flags, "--out", "other", cwd=tmp_path, env=env))
    assert [result.returncode for result in results] == [1, 1, 2, 2]
    written = [path.read_text() for path in (tmp_path / "reports").rglob("*") if path.is_file()]
    assert len(written) > 8 and "[hidden]" in saved(tmp_path / "reports")["cells"][0]["evidence"]["refusals"][1]
    assert not [text for text in written + [each.stdout + each.stderr for each in results] if "SECRET" in text]


def test_ctrl_c_during_a_hang_leaves_a_full_report(live, tmp_path):
    log = write_requests(tmp_path / "log.jsonl", *(ask(f"number {n}.") for n in range(160)))
    hanging, released = threading.Event(), threading.Event()

    def hang(call):
        if call.is_chat("number 159."):
            hanging.set()
            released.wait(60)

    with proxy(live, hang) as server:
        process = subprocess.Popen([*COMMAND, "run", "--url", server.url, "--requests", log], cwd=tmp_path)
        assert hanging.wait(120)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
        released.set()
    report = saved(tmp_path / "reports")
    assert len(report["cells"]) == 160 and report["exit_status"] == 2
    assert report["counts"]["match"] >= 100 and report["cells"][-1]["verdict"] == "unmeasured"


def test_two_crashes_do_not_share_a_signature(live, three):
    def crash(call):
        return Answer(b"Internal Server Error", 500) if call.is_chat("unlucky") or call.is_chat("third") else None

    with proxy(live, crash) as server:
        _, one, other = route_parity.run(url=server.url, requests=three).cells
    assert one.causes == other.causes == ("unexplained",) and one.signature != other.signature


def test_a_replayed_request_does_not_act_as_the_original(live, tmp_path):
    log = write_requests(tmp_path / "log.jsonl", ask("replayed", rid="r", session_id="s", priority=9, n="500"))
    with proxy(live) as server:
        assert verdicts(route_parity.run(url=server.url, requests=log)) == ["match"]
    (sent,) = (call.body for call in server.calls if call.is_chat("replayed"))
    assert (sent["n"], sent.keys() & {"rid", "session_id", "priority"}) == (2, set())


def as_old_releases_do(call):
    """/generate shows a prompt only through input logprobs."""
    answer = call.forward()
    if call.path == "/generate":
        ids = prompt_ids([answer.body]) if call.body.get("return_logprob") else ()
        answer.body = {"meta_info": {**answer.body["meta_info"], "input_token_logprobs": [[0, i] for i in ids]}}
    return answer


@pytest.mark.parametrize(
    ("tokenizes", "asked", "expected", "costly"),
    [
        (True, True, ["match", "match"], False),
        (False, False, ["same-count", "same-count"], False),
        (False, True, ["match", "same-count"], True),
    ],
)
def test_input_logprobs_are_the_last_resort_and_only_when_asked(live, tmp_path, tokenizes, asked, expected, costly):
    def old(call):
        return Answer(b"", 404) if call.path == "/v1/tokenize" and not tokenizes else as_old_releases_do(call)

    log = write_requests(tmp_path / "log.jsonl", ask("short"), ask("long " * 2000))
    with proxy(live, old) as server:
        assert verdicts(route_parity.run(url=server.url, requests=log, input_logprobs=asked)) == expected
    with_logprobs = [call.raw for call in server.calls if b"return_logprob" in call.raw]
    assert bool(with_logprobs) == costly and not any(b"long long" in each for each in with_logprobs)


def test_a_url_keeps_its_escapes_and_hides_a_token_that_is_its_user(live):
    with proxy(live, lambda call: Answer({"message": "bad key hush-hush"}, 401)) as server:
        url = server.url.replace("//", "//hush-hush@") + "/org%2Fname/v1"
        with pytest.raises(ParityError, match=r"bad key \[hidden\]"):
            route_parity.run(url=url)
    assert server.calls[0].path == "/org%2Fname/server_info"
