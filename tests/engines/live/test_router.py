"""The real sglang-router, with its default circuit breaker, in front of real engines."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

import route_parity
from proxy import CHAT, Answer, proxy
from route_parity.core.progress import SILENT
from route_parity.installs.environment import environment
from route_parity.models.family import from_manifest
from route_parity.models.manifest import load_manifests
from route_parity.system.process import Process, await_ready, listening, reserved_port
from support import ask, cli, serving, write_requests

pytestmark = pytest.mark.engine

LOCK = Path(__file__).with_name("router-requirements.txt")
BAD_SCHEMA = [{"type": "function", "function": {"name": "f", "parameters": {"type": "object", "required": 1}}}]
LONG_LOG = "The harbour log says that the tide was late, and the pilot asks why. " * 3
REFUSED = [ask(f"{LONG_LOG}{number}", tools=BAD_SCHEMA) for number in range(25)]
CRASHING = [ask(f"{LONG_LOG}{number}", chat_template_kwargs={"tools": []}) for number in range(4)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """A local folder: the router would ask the Hub for a model that has a repo's name."""
    family = from_manifest("qwen3", load_manifests()["qwen3"], SILENT, own_model=False, code=False)
    return shutil.copytree(family.folder, tmp_path_factory.mktemp("model") / "tide")


@pytest.fixture(scope="module")
def engine(model):
    with serving("--model", model, "--release", "1.0.1", cwd=model.parent) as url:
        yield url


class Deployment:
    def __init__(self, url, workers, metrics, model):
        self.url, self.workers, self._metrics, self._model = url, workers, metrics, str(model)

    def status_of(self, body):
        """For a client that is not route-parity."""
        return httpx.post(self.url + CHAT, json=body | {"model": self._model}, trust_env=False).status_code

    def opened_breakers(self):
        lines = httpx.get(self._metrics, trust_env=False).text.splitlines()
        return [line for line in lines if "cb_transitions" in line and 'to="open"' in line]


@contextmanager
def deployment(engine, model, workers=1, policy="cache_aware", fault=lambda call: None):
    env = environment(
        "router", "sglang-router", LOCK.read_text(), lambda env: env.install("--no-deps", "-r", LOCK), SILENT
    )
    with ExitStack() as stack:
        port, metrics = stack.enter_context(reserved_port()), stack.enter_context(reserved_port())
        behind = [stack.enter_context(proxy(engine, fault)) for _ in range(workers)]
        flags = (
            f"--host 127.0.0.1 --port {port} --prometheus-host 127.0.0.1 --prometheus-port {metrics} --policy {policy}"
        )
        command = [env.python, "-m", "sglang_router.launch_router", *flags.split(), "--worker-urls"]
        router = stack.enter_context(Process([*command, *(each.url for each in behind)], {"HF_HUB_OFFLINE": "1"}))
        found = Deployment(f"http://127.0.0.1:{port}", behind, f"http://127.0.0.1:{metrics}/metrics", model)

        def ready():
            if not listening(port):
                return False
            listed = httpx.get(f"{found.url}/workers", trust_env=False).json()["workers"]
            return sum(each["is_healthy"] for each in listed) == workers and found.status_of(ask()) == 200

        await_ready("the router", ready, router.alive, router.log.tail, 120)
        yield found


def test_a_client_that_sends_refusals_back_to_back_does_open_the_breaker(engine, model):
    with deployment(engine, model) as site:
        assert [site.status_of(body) for body in REFUSED[:10]] == [400] * 10
        assert site.status_of(ask()) == 503 and site.opened_breakers()


@pytest.mark.parametrize(("workers", "policy"), [(1, "cache_aware"), (2, "cache_aware"), (3, "round_robin")])
def test_a_run_of_refusals_and_crashes_takes_no_worker_out_of_service(engine, model, tmp_path, workers, policy):
    log = write_requests(tmp_path / "log.jsonl", *REFUSED, *CRASHING, ask())
    with deployment(engine, model, workers, policy) as site:
        report = route_parity.run(routes=f"chat={engine},chat={site.url}", models=model, requests=log, retries=0)
        assert (site.opened_breakers(), site.status_of(ask())) == ([], 200)
    assert [cell.verdict for cell in report.cells] == ["refused"] * 29 + ["match"]


def test_successes_reach_the_worker_that_failed_whatever_the_router_routes_by(engine, model, tmp_path):
    def conversation(number, **fields):
        reasoned = {"role": "assistant", "content": "a", "reasoning_content": f"{number} {LONG_LOG * 15}"}
        return {"messages": [{"role": "user", "content": "q"}, reasoned, {"role": "user", "content": "ok"}], **fields}

    crashing = [conversation(number, chat_template_kwargs={"tools": []}) for number in range(6)]
    with deployment(engine, model, workers=2) as site:
        # Other clients, at the same time, spread these texts over both workers.
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(site.status_of, [*map(conversation, range(6)), ask("Hello."), ask("q a ok")]))
        requests = write_requests(tmp_path / "log.jsonl", *crashing)
        route_parity.run(routes=f"chat={engine},chat={site.url}", models=model, requests=requests, retries=0)
        assert site.opened_breakers() == []
    for worker in site.workers:
        for number in range(6):
            calls = [call for call in worker.calls if call.is_chat(f"{number} {LONG_LOG}")]
            if any(call.is_chat('"tools"') for call in calls):
                assert not calls[-1].is_chat('"tools"'), "the last with that text on this worker was a success"


def test_retrying_a_request_that_a_worker_is_too_busy_for_does_not_open_the_breaker(engine, model, tmp_path):
    def busy(call):
        return Answer({"error": "busy"}, 503) if call.is_chat('"stop"') else None

    requests = write_requests(tmp_path / "log.jsonl", ask(stop="x"), ask())
    with deployment(engine, model, fault=busy) as site:
        report = route_parity.run(routes=f"chat={engine},chat={site.url}", models=model, requests=requests, retries=3)
        assert (site.opened_breakers(), site.status_of(ask())) == ([], 200)
    assert [cell.verdict for cell in report.cells] == ["drift", "match"]


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "repro refused.json", "explore --budget 5", "retention"])
def test_no_command_opens_the_breaker(engine, model, tmp_path, command):
    write_requests(tmp_path / "refused.json", REFUSED[0])
    with deployment(engine, model) as site:
        result = cli(*command.split(), "--url", site.url, "--model", model, "--retries", "0", cwd=tmp_path)
        assert (site.opened_breakers(), site.status_of(ask())) == ([], 200)
    assert "HTTP 503" not in result.stdout and result.returncode in (0, 1), result.stdout[-2000:] + result.stderr
