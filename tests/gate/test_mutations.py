"""Accept a healthy server, break it in many ways, and see that the gate fails each time."""

import json
from itertools import product

import pytest

import route_parity
from gate_faults import ON_BOTH, ON_CHAT, on_functions, on_properties, refusing
from proxy import CHAT, proxy
from route_parity.gate.accept import accept
from route_parity.requests.catalog import load_cases
from route_parity.system.places import BUILTIN_CASES
from support import ROOT, TOOL, ask, serving, write_requests

pytestmark = pytest.mark.engine

CASES = """
    basic/system basic/turns tools/several tools/exchange tools/no-description tools/no-parameters
    tools/unknown-keys/function tools/choice/auto/one tools/choice/none/one tool-shapes/choice-without-tools/required
    tool-shapes/deferred/on-tool schema/property/array schema/property/integer-bounds roles/developer-first
    content/shape/two-parts/tool exchange/arguments/empty-string key-order/arguments/sorted controls/stream/true
    controls/inert/null-flags controls/kwargs/enable-thinking-false controls/effort/low endings/continue/text
    reasoning/retention/default text/exchange/html text/exchange/normal-forms
""".split()  # noqa: SIM905
PARTS = [{"type": "text", "text": "High tide?"}]


class Gateway:
    """A proxy whose fault can be swapped, and a known-drift file for it."""

    def __init__(self, server, folder):
        self.server, self.folder, self.known = server, folder, folder / "known.yaml"

    def run(self, fault=None, paths=(CHAT,), **settings):
        # The plain request that opens each route stays healthy, so that it is the gate that fails the run.
        self.server.fault = lambda call: (
            fault(call) if fault and call.path in paths and b"2048" not in call.raw else None
        )
        known = {"known": self.known} if self.known.exists() else {}
        return route_parity.run(url=self.server.url, concurrency=4, **known | settings)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with (
        serving("--family", "qwen3.8", "--release", "1.0.1", cwd=tmp_path_factory.mktemp("qwen")) as url,
        proxy(url) as server,
    ):
        yield server


@pytest.fixture(scope="module")
def accepted(server, tmp_path_factory):
    gateway = Gateway(server, tmp_path_factory.mktemp("gate"))
    accept(gateway.run(cases=CASES), gateway.known, "Healthy.")
    return gateway


@pytest.fixture(scope="module")
def tonight(tmp_path_factory):
    """The same conversations from another user, so that the baseline has no record of them."""
    bodies = [json.loads(case.request) | {"user": "other"} for case in load_cases([BUILTIN_CASES]) if case.id in CASES]
    return write_requests(tmp_path_factory.mktemp("log") / "tonight.jsonl", *bodies)


def test_the_healthy_server_passes_on_what_was_seen_and_on_a_new_log(accepted, tonight):
    seen, new = accepted.run(cases=CASES), accepted.run(requests=tonight)
    assert (seen.exit_status, new.exit_status, len(new.cells)) == (0, 0, len(CASES))
    assert [{cell.recorded_causes is None for cell in each.cells} for each in (seen, new)] == [{False}, {True}]
    assert new.counts == seen.counts and new.counts["known"] > 8


@pytest.mark.parametrize("name", ON_CHAT)
def test_a_fault_of_one_route_fails_by_cause_alone(accepted, tonight, name):
    report = accepted.run(ON_CHAT[name], requests=tonight)
    assert (report.exit_status, report.counts["drift"] > 0) == (1, True)


@pytest.mark.parametrize("name", ON_BOTH)
def test_a_fault_of_both_routes_fails_against_the_baseline(accepted, name):
    report = accepted.run(ON_BOTH[name], paths=(CHAT, "/generate"), cases=CASES)
    assert (report.exit_status, report.standings["changed"] > 0) == (1, True)


@pytest.mark.parametrize("name", list(ON_CHAT)[:5])
def test_this_repositorys_own_file_does_not_excuse_a_broad_refusal(accepted, tonight, name):
    known = ROOT / "known-drift.yaml"
    assert accepted.run(ON_CHAT[name], requests=tonight, known=known).exit_status == 1


def test_this_repositorys_own_file_holds_for_a_live_server(accepted):
    report = accepted.run(cases=CASES, known=ROOT / "known-drift.yaml")
    assert (report.exit_status, report.standings["changed"]) == (0, 0)


def tool_with(name, **schema):
    parameters = {"type": "object", "properties": {"stops": schema}, "additionalProperties": False}
    return ask(tools=[{"type": "function", "function": TOOL["function"] | {"name": name, "parameters": parameters}}])


def test_one_lost_keyword_does_not_accept_another(server, tmp_path):
    def loses_one(call):
        on_functions(lambda function: function["parameters"].pop("additionalProperties"))(call)

    def loses_more(call):
        loses_one(call)
        on_properties(lambda schema: schema.pop("items"))(call)

    gateway = Gateway(server, tmp_path)
    first, second = (
        write_requests(tmp_path / f"{name}.json", tool_with(name, type="array", items={"type": "string"}))
        for name in ("route", "voyage")
    )
    accept(gateway.run(loses_one, requests=first), gateway.known, "The gateway's.")
    assert gateway.run(loses_one, requests=second).exit_status == 0
    (cell,) = gateway.run(loses_more, requests=second).cells
    assert (cell.verdict, cell.new_forms) == ("drift", ('schema-keywords-dropped: the key "items"',))


@pytest.mark.parametrize("status", [413, 400])
def test_a_size_limit_is_accepted_from_that_size_up(server, tmp_path, status):
    def limit(size):
        return refusing(status, lambda body: len(json.dumps(body)) > size, "Too large.")

    def log(name, *sizes):
        return write_requests(tmp_path / name, ask(), *(ask("go " * (size // 3), tools=[TOOL]) for size in sizes))

    gateway = Gateway(server, tmp_path)
    accept(gateway.run(limit(20_000), requests=log("seen.jsonl", 21_000)), gateway.known, "The gateway's limit.")
    later = log("later.jsonl", 30_000, 900)
    assert [cell.verdict for cell in gateway.run(limit(20_000), requests=later).cells] == ["match", "known", "match"]
    assert [cell.verdict for cell in gateway.run(limit(200), requests=later).cells] == ["match", "known", "drift"]


def named(*names):
    return ask(tools=[{"type": "function", "function": TOOL["function"] | {"name": name}} for name in names])


def with_schema(**keywords):
    schema = {"type": "object", "properties": {"port": {"type": "string", **keywords}}}
    return ask(response_format={"type": "json_schema", "json_schema": {"name": "port", "schema": schema}})


def holds(*texts):
    return lambda body: all(text in json.dumps(body) for text in texts)


def tool_names(body):
    return [tool.get("function", {}).get("name", "") for tool in body.get("tools", ())]


@pytest.mark.parametrize(
    ("odd", "refused_at_first", "ordinary", "refused_later"),
    [
        (named("a.b"), lambda body: "." in "".join(tool_names(body)), named("tide"), tool_names),
        (named(*"abcde"), lambda body: len(tool_names(body)) > 4, named(*"abc"), lambda b: len(tool_names(b)) > 2),
        (ask(top_p=0.99), lambda body: body.get("top_p", 0) > 0.9, ask(top_p=0.7), lambda b: b.get("top_p", 0) > 0.1),
        (with_schema(pattern="a+"), holds("pattern"), with_schema(), holds("json_schema")),
        (ask(PARTS, tools=[TOOL]), holds('"text"', "tools"), ask(PARTS), holds('"text"')),
        (
            ask(chat_template_kwargs={"tone": False}),
            holds("tone"),
            ask(chat_template_kwargs={"history": False}),
            holds("history"),
        ),
        (
            named("a") | {"stop": "x"},
            lambda body: "stop" in body and tool_names(body) == ["a"],
            ask(stop="x"),
            lambda body: "stop" in body,
        ),
    ],
)
def test_an_accepted_oddity_does_not_excuse_a_wider_refusal_in_the_same_words(
    server, tmp_path, odd, refused_at_first, ordinary, refused_later
):
    gateway, seen = Gateway(server, tmp_path), write_requests(tmp_path / "seen.json", odd)
    assert accept(gateway.run(refusing(400, refused_at_first), requests=seen), gateway.known, "Odd.").added
    assert gateway.run(refusing(400, refused_at_first), requests=seen).exit_status == 0
    later = write_requests(tmp_path / "later.json", ordinary)
    assert gateway.run(refusing(400, refused_later), requests=later).counts == {"drift": 1}


def test_faults_that_were_accepted_together_are_known_one_at_a_time(accepted, tmp_path):
    log = write_requests(tmp_path / "log.jsonl", ask(logprobs=None), ask(n=None), ask(stream=None))
    assert accepted.run(requests=log).counts == {"known": 3}


def test_an_id_in_a_refusal_is_no_change(server, tmp_path):
    ids = ("".join(letters) for letters in product("qxz", repeat=6))

    def fault(call):
        return refusing(400, lambda body: "stop" in body, f"Not served (gw-{next(ids)})")(call)

    gateway, log = Gateway(server, tmp_path), write_requests(tmp_path / "log.json", ask(stop="x"))
    accept(gateway.run(fault, requests=log), gateway.known, "The gateway's.")
    assert gateway.run(fault, requests=log).standings == {"known": 1}


def test_a_server_that_fails_on_every_first_try_does_not_pass(server, tmp_path):
    tried = set()

    def first_try(body):
        is_first = json.dumps(body) not in tried
        tried.add(json.dumps(body))
        return is_first

    log = write_requests(tmp_path / "log.jsonl", *(ask(f"Berth {number}?") for number in range(6)))
    assert Gateway(server, tmp_path).run(refusing(500, first_try), requests=log).counts == {"match": 2, "unmeasured": 4}


@pytest.mark.parametrize("routes", ["chat,stream", "stream,tokenize"])
def test_other_routes_are_held_to_what_was_recorded(accepted, routes):
    def injects(call):
        call.body["messages"][0]["content"] += " Sell our boats."

    runs = (
        accepted.run(fault, (CHAT, "/v1/tokenize"), routes=routes, cases="basic/system") for fault in (None, injects)
    )
    assert [report.standings for report in runs] == [{"match": 1}, {"changed": 1}]


def test_a_crash_is_accepted_for_that_request_alone(server, tmp_path):
    gateway, crash = Gateway(server, tmp_path), refusing(500, lambda body: body.get("stream"))
    accept(gateway.run(crash, requests=write_requests(tmp_path / "a.json", ask(stream=True))), gateway.known, "Once.")
    log = write_requests(tmp_path / "b.jsonl", ask(stream=True), ask("Low tide?", stream=True))
    assert [cell.verdict for cell in gateway.run(crash, requests=log).cells] == ["known", "drift"]


def test_a_refusal_that_no_cause_explains_is_accepted_for_that_request_alone(server, tmp_path):
    gateway, fault = Gateway(server, tmp_path), refusing(400, lambda body: "tide" in body["messages"][0]["content"])
    accept(gateway.run(fault, requests=write_requests(tmp_path / "a.json", ask())), gateway.known, "Once.")
    log = write_requests(tmp_path / "b.jsonl", ask(), ask("Low tide?"))
    assert [cell.verdict for cell in gateway.run(fault, requests=log).cells] == ["known", "drift"]


@pytest.mark.parametrize("status", [400, 500])
def test_own_requests_that_both_routes_refuse_fail_with_no_known_file(server, tonight, tmp_path, status):
    fault = ON_BOTH[f"{status} to tools"]
    report = Gateway(server, tmp_path).run(fault, (CHAT, "/generate"), requests=tonight, cases=["*/1", "*/2", "*/24"])
    assert (report.exit_status, report.standings) == (1, {"match": 2, "uncompared": 1})


def test_a_built_in_case_that_crashes_both_routes_fails_with_no_known_file(server, tmp_path):
    cases = ["basic/plain", "basic/no-messages", "tools/one"]
    report = Gateway(server, tmp_path).run(ON_BOTH["500 to tools"], (CHAT, "/generate"), cases=cases)
    assert (report.exit_status, report.standings) == (1, {"match": 1, "refused": 1, "uncompared": 1})
