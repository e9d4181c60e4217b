"""The worker gives what the harness's own process would, and its death is never a result."""

import json
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from functools import cache, partial

import psutil
import pytest

import route_parity
from route_parity.checks.prompt.causes import REWRITES
from route_parity.checks.prompt.prover import Prover
from route_parity.core.errors import ParityError
from route_parity.core.progress import SILENT
from route_parity.models import pins, standin, worker
from route_parity.models.family import from_manifest
from route_parity.models.manifest import load_manifests
from route_parity.models.template import Template, TemplateRefusal, Tokenizer
from support import TOOL, ask, survivors

pytestmark = [pytest.mark.engine, pytest.mark.usefixtures("beside_another_transformers")]

NOW = datetime(2031, 2, 3, 4, 5)
PLAIN = json.dumps(ask())


def replayed(arguments):
    call = {"id": "1", "type": "function", "function": {"name": "tide", "arguments": arguments}}
    turns = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "1", "content": "Noon"}]
    return {"messages": [*ask()["messages"], *turns], "tools": [TOOL]}


AWKWARD = {
    "key order": replayed('{"z": 1, "a": {"y": null, "b": true}, "10": "<é&\'>", "2": []}'),
    "numbers": replayed(f'{{"big": {10**400}, "zero": -0.0, "huge": 1e999, "nan": NaN, "one": 1.0}}'),
    "half a surrogate pair": ask("a\ud83db"),
    "half a pair that is not shown": ask(chat_template_kwargs={"unused": "\udc00"}),
    "line breaks": ask("a\r\n\x00\u2028\x85 e\u0301 \U0001f30a"),
    "longer than a pipe holds": ask("tide " * 30_000),
    "continued": {
        "messages": [*ask()["messages"], {"role": "assistant", "content": "At "}],
        "continue_final_message": True,
    },
    "reserved variable": ask(chat_template_kwargs={"tokenize": True}),
    "object as content": ask({"text": 1}),
    "no messages": {"messages": []},
}


@cache
def family(name):
    return from_manifest(name, load_manifests()[name], SILENT, own_model=False, code=False)


def in_process(chosen):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pins, "installed_here", lambda: True)
        return Tokenizer(chosen)


def with_template(tmp_path, source):
    folder = shutil.copytree(family("qwen3").folder, tmp_path / "model")
    (folder / "chat_template.jinja").write_text(source)
    return replace(family("qwen3"), folder=folder)


def worker_process():
    (found,) = (each for each in psutil.Process().children(recursive=True) if each.cmdline()[3:] == ["reference"])
    return found


@pytest.mark.parametrize("name", ["qwen3.8", "llama-3.1", "gpt-oss"])
def test_awkward_requests_give_the_same_under_every_rewrite(name):
    here, there = in_process(family(name)), Tokenizer(family(name))
    assert (there.bos, there.source, there.markers) == (here.bos, here.source, here.markers)
    refused = []
    for label, body in AWKWARD.items():
        ours, theirs = (Prover(Template(each, NOW), json.dumps(body)) for each in (here, there))
        for rewrites in [frozenset(), *(frozenset([each]) for each in REWRITES)]:
            assert theirs.attempt(rewrites).result == ours.attempt(rewrites).result, (label, rewrites)
        if text := ours.attempt(frozenset()).text:
            ids = here.encode(text)
            assert (there.encode(text), there.decode(ids)) == (ids, here.decode(ids)), label
        else:
            refused.append(label)
    assert "half a surrogate pair" in refused and "numbers" not in refused


def test_deeply_nested_arguments_reach_the_worker():
    nested = "[" * 600 + "]" * 600
    assert nested in Template(Tokenizer(family("qwen3")), NOW).prompt(json.dumps(replayed(f'{{"a": {nested}}}')))


@pytest.mark.parametrize("load", [in_process, Tokenizer])
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{{ messages[0].missing.deeper }}", "'dict object' has no attribute 'missing'"),
        ("{{ 'a' + messages[1].tool_calls[0] }}", 'can only concatenate str (not "dict") to str'),
        ("{{ tools[0]() }}", "'dict' object is not callable"),
        ("{{ raise_exception(odd) }}", "\\ud83d"),
    ],
)
def test_a_refusal_is_worded_as_a_servers_would_be(tmp_path, load, source, message):
    template = Template(load(with_template(tmp_path, source)), NOW, '{"odd": "\\ud83d"}')
    with pytest.raises(TemplateRefusal) as refusal:
        template.prompt(json.dumps(replayed("{}")))
    assert str(refusal.value) == message


@pytest.mark.parametrize("name", ["gemma-4", "llama-3.1"])
def test_the_worker_builds_the_same_stand_in(tmp_path, monkeypatch, name):
    manifest, built = load_manifests()[name], []
    template, base = standin.template_source(manifest.template, SILENT), standin._base_tokenizer(SILENT)
    worker.shared(SILENT)
    monkeypatch.setattr(standin, "template_source", lambda *_: template)
    monkeypatch.setattr(standin, "_base_tokenizer", lambda _: base)
    for here in (True, False):
        monkeypatch.setenv("ROUTE_PARITY_CACHE", str(tmp_path / str(here)))
        monkeypatch.setattr(pins, "installed_here", lambda here=here: here)
        built.append(
            {file.name: file.read_bytes() for file in standin.stand_in_folder(name, manifest, SILENT).iterdir()}
        )
    assert built[0] == built[1] and "tokenizer.json" in built[0]


def test_a_folder_that_does_not_load_leaves_the_worker_to_others(tmp_path):
    other = Tokenizer(family("qwen3"))
    with pytest.raises(ParityError, match="cannot load the tokenizer of"):
        Tokenizer(replace(family("qwen3"), folder=tmp_path))
    assert other.decode(other.encode("High tide")) == "High tide"


def test_threads_get_their_own_answers(tmp_path):
    template = Template(Tokenizer(with_template(tmp_path, "{{ messages[0].content }}")), NOW)
    texts = [f"{number} " * number for number in range(1, 300)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda text: template.prompt(json.dumps(ask(text))), texts)) == texts


def test_one_worker_serves_all_and_forgets_the_tokenizers_that_are_gone():
    kept, first = Tokenizer(family("qwen3")), worker_process()
    gone = Template(Tokenizer(family("qwen3")), NOW)
    gone.tokenizer.encode(gone.prompt(PLAIN))
    handle = gone.tokenizer._loaded._handle
    del gone
    with pytest.raises(ParityError, match="KeyError"):
        worker.shared(SILENT).call("use", handle=handle, method="describe", arguments=())
    assert kept.encode("tide") and worker_process() == first


@pytest.fixture
def endless(tmp_path):
    loops = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    return Template(Tokenizer(with_template(tmp_path, loops)), NOW)


def test_a_death_while_rendering_is_an_error_and_the_next_tokenizer_gets_a_new_worker(endless):
    threading.Timer(0.2, worker_process().kill).start()
    for _ in range(2):
        with pytest.raises(ParityError, match="for the reference has ended"):
            Prover(endless, PLAIN).attempt(frozenset())
    assert "high tide" in Template(Tokenizer(family("qwen3")), NOW).prompt(PLAIN)


def test_after_an_interrupt_no_late_answer_is_taken_for_the_next(endless, request):
    busy = worker_process()
    # Not SIGINT, which a test run in the background ignores.
    request.addfinalizer(partial(signal.signal, signal.SIGALRM, signal.getsignal(signal.SIGALRM)))
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        endless.prompt(PLAIN)
    assert not survivors([busy])
    with pytest.raises(ParityError, match="has ended"):
        endless.tokenizer.encode("tide")


def test_a_check_with_a_dead_worker_gives_no_verdict():
    with route_parity.Checker(families="qwen3", releases="1.0.1") as checker:
        assert not checker.check(ask())[0].drifts
        worker_process().kill()
        with pytest.raises(ParityError, match="for the reference has ended"):
            checker.check(ask("And low tide?"))


def test_the_worker_ends_with_a_harness_that_is_killed():
    program = (
        "from route_parity.core.progress import SILENT\n"
        "from route_parity.models import worker\n"
        "import sys, time\n"
        "worker.WorkerTokenizer(worker.shared(SILENT), sys.argv[1], False)\n"
        "print(flush=True)\n"
        "time.sleep(100)"
    )
    with subprocess.Popen([sys.executable, "-c", program, family("qwen3").folder], stdout=subprocess.PIPE) as harness:
        harness.stdout.readline()
        children = psutil.Process(harness.pid).children(recursive=True)
        harness.kill()
    assert children and not survivors(children)
