"""A whole SGLang with its real prefix cache, behind a gateway that lets only counts through."""

import json
from contextlib import ExitStack, contextmanager

import pytest

import route_parity
from internals import sglang
from proxy import proxy
from route_parity.core.progress import SILENT
from route_parity.engines.base.engine import LaunchOptions, WholeServerOptions
from route_parity.engines.sglang.whole.launch import Launch
from route_parity.engines.sglang.whole.launcher import Whole
from route_parity.models.family import from_manifest
from route_parity.models.manifest import load_manifests
from support import ask, write_requests

pytestmark = pytest.mark.engine

RELEASE = "1.0.1"
BARE_TOOL = {"type": "function", "function": {"name": "tide"}}
LONG = "When is high tide? " * 12


@contextmanager
def hiding_server(page, release=RELEASE):
    def hide(call):
        for name in ("return_prompt_token_ids", "return_input_ids_in_sglext") if call.body else ():
            call.body.pop(name, None)

    command = Launch.command

    def with_cache(self, port):
        return [word for word in command(self, port) if word != "--disable-radix-cache"]

    family = from_manifest("qwen3", load_manifests()["qwen3"], SILENT, own_model=False, code=False)
    launcher = Whole(LaunchOptions(WholeServerOptions("cpu"), server_args=(f"--page-size {page}",)), SILENT)
    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setattr(Launch, "command", with_cache)
        server = stack.enter_context(launcher.serve(family, sglang(release), ["chat"]))["chat"]
        yield stack.enter_context(proxy(server.endpoint.name, hide)).url


@pytest.fixture(scope="module")
def url():
    with hiding_server(page=1) as name:
        yield name


def cells_of(url, tmp_path, *bodies, **settings):
    requests = write_requests(tmp_path / "log.jsonl", *bodies)
    return list(route_parity.run(url=url, families="qwen3", requests=requests, **settings).cells)


def swapping(old, new, without=()):
    """A gateway that changes a word of one request and keeps its length, and that drops these fields."""

    def fault(call):
        if call.is_chat("unlucky"):
            call.body = json.loads(json.dumps(call.body).replace(old, new))
        for name in without if call.body else ():
            call.body.pop(name, None)

    return fault


def test_the_cache_gives_the_cells_of_an_engine_that_shows_its_prompts(url):
    def cells(**settings):
        return list(route_parity.run(families="qwen3", cases=["basic/*", "tools/*", "roles/*"], **settings).cells)

    hidden, shown = cells(url=url), cells(releases=RELEASE)
    assert [(cell.verdict, cell.causes, cell.outputs) for cell in hidden] == [
        (cell.verdict, cell.causes, cell.outputs) for cell in shown
    ]
    compared = [cell for cell in hidden if None not in cell.prompt_tokens]
    assert {cell.verdict for cell in compared} == {"match", "drift"}
    assert all("prefix cache confirms all" in cell.note for cell in compared)


def test_drift_at_equal_counts_is_found_where_it_is(url, tmp_path):
    with proxy(url, swapping("north", "south")) as gateway:
        first, second, same = cells_of(
            gateway.url, tmp_path, ask("unlucky north"), ask("unlucky pier, north"), ask("north"), evidence="count"
        )
    assert (first.verdict, first.token_delta, second.verdict, same.verdict) == ("drift", 0, "drift", "match")
    at = [int(cell.note.rpartition("part at token ")[2].rstrip(".")) for cell in (first, second)]
    assert at[1] - at[0] == second.prompt_tokens[0] - first.prompt_tokens[0] > 0


def test_a_gateway_that_drops_the_salt_does_not_turn_drift_into_a_match(url, tmp_path):
    with proxy(url, swapping("north", "south", without=("cache_salt", "extra_key"))) as gateway:
        (cell,) = cells_of(gateway.url, tmp_path, ask("unlucky north"))
    assert (cell.verdict, "prefix cache" in cell.note) == ("same-count", False)


def test_salts_that_stop_being_heeded_after_the_controls_give_no_match(url, tmp_path):
    swap, unsalted = swapping("north", "south"), swapping("north", "south", without=("cache_salt", "extra_key"))
    seen = []

    def fault(call):
        seen.append(b"unlucky" in call.raw)
        return unsalted(call) if any(seen) else swap(call)

    with proxy(url, fault) as gateway:
        (cell,) = cells_of(gateway.url, tmp_path, ask("unlucky north"))
    assert cell.verdict == "same-count"


def test_a_request_keeps_its_own_salt(url, tmp_path):
    def by_tenant(call):
        return swapping("north", "south")(call) if call.is_chat('"tenant-a"') else None

    with proxy(url, by_tenant) as gateway:
        cells = cells_of(gateway.url, tmp_path, *(ask("unlucky north", cache_salt=f"tenant-{x}") for x in "ab"))
    assert [cell.verdict for cell in cells] == ["drift", "match"]


def test_neither_input_logprobs_nor_a_seed_reach_it(url, tmp_path):
    with proxy(url) as gateway:
        (cell,) = cells_of(gateway.url, tmp_path, ask(seed=7, temperature=0.5))
    assert cell.verdict == "match" and "sent without seed" in cell.note
    assert not [call for call in gateway.calls if b"logprob" in call.raw or b'"seed"' in call.raw]
    assert any(call.is_chat('"temperature": 0.5') for call in gateway.calls)


@pytest.mark.slow
def test_the_last_partial_page_is_not_proven(tmp_path):
    lengths = [ask(LONG + " now" * more) for more in range(16)]
    with hiding_server(page=16) as url, proxy(url, swapping("north", "south")) as gateway:
        early, late, tool, *same = cells_of(
            gateway.url, tmp_path, ask(f"unlucky north {LONG}"), ask("unlucky north"), ask(tools=[BARE_TOOL]), *lengths
        )
    assert (early.verdict, early.token_delta, "between tokens 0 and 15" in early.note) == ("drift", 0, True)
    assert (late.verdict, "partial page are not proven" in late.note, tool.verdict) == ("same-count", True, "drift")
    assert [cell.verdict for cell in same] == ["same-count" if cell.prompt_tokens[0] % 16 else "match" for cell in same]
    assert sum(cell.verdict == "match" for cell in same) == 1


@pytest.mark.slow
def test_a_release_whose_scheduler_ignores_the_salt_is_not_believed(tmp_path):
    with hiding_server(1, "0.5.10.post1") as url, proxy(url, swapping("north", "south")) as gateway:
        (cell,) = cells_of(gateway.url, tmp_path, ask("unlucky north"))
    assert (cell.verdict, "prefix cache" in cell.note) == ("same-count", False)
