"""A stub's call fails the request that made it and no other, and no prompt that it had a part in gets through."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import route_parity
from internals import DEFAULT_RELEASES, sglang
from route_parity.core.progress import SILENT
from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.sglang.project import GUEST
from route_parity.engines.sglang.weightless import Weightless
from route_parity.models.family import from_manifest
from route_parity.models.manifest import load_manifests
from support import ask, write_requests

pytestmark = pytest.mark.engine

# Loaded in place of the as-sent hook. A word in a request makes the engine call a stub at one point of its work.
NEEDY_RELEASE = """
import asyncio

def install():
    import torch
    from sglang.srt.entrypoints import http_server
    from sglang.srt.entrypoints.openai.serving_chat import OpenAIServingChat as Chat
    from transformers import PreTrainedTokenizerBase as Tokenizer

    render, handle, stream = Tokenizer.apply_chat_template, Chat.handle_request, Chat._generate_chat_stream
    state = {}

    def needy_render(self, messages, **options):
        if "in-template" in str(messages):
            torch.zeros(1)
        return render(self, messages, **options)

    async def needy_stream(self, adapted, request, *rest, **options):
        async for chunk in stream(self, adapted, request, *rest, **options):
            yield chunk
        if "in-stream" in str(request.messages):
            torch.zeros(1)

    async def batcher(jobs):
        done = await jobs.get()
        await asyncio.get_running_loop().run_in_executor(None, torch.zeros, 1)
        done.set()

    async def needy_handle(self, request, raw_request):
        text = str(request.messages)
        if "bystander" in text:
            # As SGLang's batching tokenizer is, the shared task is started by one request and works for another.
            state["jobs"], state["leave"] = asyncio.Queue(), asyncio.Event()
            state["batcher"] = asyncio.create_task(batcher(state["jobs"]))
            await state["leave"].wait()
        if "in-batcher" in text:
            done = asyncio.Event()
            state["jobs"].put_nowait(done)
            await done.wait()
        return await handle(self, request, raw_request)

    @http_server.app.get("/bystander/await")
    async def await_bystander():
        while "leave" not in state:
            await asyncio.sleep(0.001)

    @http_server.app.get("/bystander/release")
    async def release_bystander():
        state.pop("leave").set()

    Tokenizer.apply_chat_template = needy_render
    Chat.handle_request, Chat._generate_chat_stream = needy_handle, needy_stream
"""
CHAT = "/v1/chat/completions"
STUB_CALLED = "HTTP 500: route-parity stub called: torch.zeros"


# The first renders on the event loop and has no render cache. The last renders in a thread pool and has one.
@pytest.fixture(scope="module", params=[DEFAULT_RELEASES[0], DEFAULT_RELEASES[-1]])
def endpoint(request, tmp_path_factory):
    hook = tmp_path_factory.mktemp("hook")
    (hook / "as_sent.py").write_text(NEEDY_RELEASE)
    # SGLang uses its render cache only for a multimodal model.
    family = from_manifest("qwen3.5", load_manifests()["qwen3.5"], SILENT, own_model=False, code=False)
    engine = Weightless(LaunchOptions(as_sent=True), SILENT, {"PYTHONPATH": str(hook)})
    with closing(engine), engine.start(family, sglang(request.param), engine.flags(family)) as server:
        yield server.endpoint


def outcome(endpoint, body):
    reply = endpoint.post(CHAT, body | {"model": "any"})
    return "served" if reply.status == 200 else endpoint.complaint(reply)


def outcomes_beside_a_bystander(endpoint, body):
    """Of this request, and of another that is in flight from before it starts until after it ends."""
    with ThreadPoolExecutor(1) as pool:
        bystander = pool.submit(outcome, endpoint, ask("bystander"))
        endpoint.get("/bystander/await")
        own = outcome(endpoint, body)
        endpoint.get("/bystander/release")
        return own, bystander.result()


@pytest.mark.parametrize("body", [ask("in-template"), ask("in-stream", stream=True)], ids=["template", "stream"])
def test_a_call_fails_only_the_request_that_made_it(endpoint, body):
    assert outcomes_beside_a_bystander(endpoint, body) == (STUB_CALLED, "served")


def test_a_call_from_a_shared_task_fails_every_request_in_flight_and_no_later_one(endpoint):
    assert outcomes_beside_a_bystander(endpoint, ask("in-batcher")) == (STUB_CALLED, STUB_CALLED)
    assert outcome(endpoint, ask()) == "served"


def test_a_prompt_that_a_stub_had_a_part_in_is_not_served_from_the_render_cache(endpoint):
    assert [outcome(endpoint, ask("twice in-template")) for _ in range(2)] == [STUB_CALLED] * 2


def test_a_stub_that_is_called_fails_that_cell_even_if_the_call_is_swallowed(tmp_path, monkeypatch):
    # Loaded in place of the as-sent hook: a release whose rendering has come to need torch.
    (tmp_path / "as_sent.py").write_text(
        "def install():\n"
        "    import torch\n"
        "    from sglang.srt.entrypoints.openai.serving_chat import OpenAIServingChat as Chat\n"
        "    apply = Chat._apply_jinja_template\n"
        "    def needy(self, request, *rest):\n"
        "        if request.messages[0].content == 'tensor':\n"
        "            torch.zeros(1)\n"
        "        return apply(self, request, *rest)\n"
        "    Chat._apply_jinja_template = needy\n"
    )
    monkeypatch.setattr("route_parity.engines.sglang.weightless.GUEST", f"{tmp_path}:{GUEST}")
    log = write_requests(tmp_path / "log.jsonl", *[ask("tensor"), ask("text"), ask("more")] * 10)
    cells = list(route_parity.run(families="qwen3", releases="1.0.1", requests=log, fix="as-sent").cells)
    assert [cell.verdict for cell in cells] == ["unmeasured", "match", "match"] * 10
    assert "stub called: torch.zeros" in cells[0].note
