"""The real `renderers` library, against the templates that it ports."""

import json
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime

import psutil
import pytest

import route_parity
from internals import session_of
from route_parity.checks.retention.probes import FIXED_POLICIES, PROBES, Probe
from route_parity.core.errors import EngineError, ParityError
from route_parity.engines.base.route import Site
from route_parity.engines.base.server import ServerInfo
from route_parity.engines.renderers.route import Renderers
from route_parity.engines.sglang.server import SglangServer
from route_parity.models.manifest import DEFAULT_FAMILIES, load_manifests
from route_parity.models.template import Template
from route_parity.system.endpoint import Endpoint
from support import ask, by_id, survivors

pytestmark = pytest.mark.engine

OLD, NEW = "0.1.7", "0.1.12"
ALL, BETWEEN = "preserve_all_thinking", "preserve_thinking_between_tool_calls"
OLD_FAMILIES = ["qwen3", "qwen3.5", "qwen3.6", "glm-5"]


@pytest.fixture(scope="module")
def library():
    """Opens the route by itself. It talks to no server."""
    templates = {}
    with session_of() as session, ExitStack() as stack:

        def opened(name, version=NEW, /, *, family=None, **options):
            if name not in templates:
                templates[name] = Template(session.library.tokenizer(name), datetime(2026, 1, 15))
            site = Site(
                family or session.library.family(name),
                templates[name],
                SglangServer(None, ServerInfo(name)),
                version,
                options,
            )
            route = stack.enter_context(closing(Renderers(site)))
            route.plain = route.open()
            return route

        yield opened


def kept(route, probes=PROBES, **fields):
    decode = route.site.template.tokenizer.decode
    requests = {probe: json.dumps(json.loads(probe.request()) | fields) for probe in probes}
    return frozenset().union(*(probe.kept_in(decode(route.read(text).ids)) for probe, text in requests.items()))


def by_template(route, request):
    template = route.site.template
    return template.tokenizer.encode(template.prompt(request))


def only_adds(shorter, longer):
    rest = iter(longer)
    return all(token in rest for token in shorter)


@pytest.mark.parametrize(
    ("family", "version"), [*((each, OLD) for each in OLD_FAMILIES), *((each, NEW) for each in DEFAULT_FAMILIES)]
)
def test_defaults_equal_the_template(library, family, version):
    route = library(family, version)
    for probe in PROBES:
        assert route.read(probe.request()).ids == by_template(route, probe.request())


@pytest.mark.parametrize("family", OLD_FAMILIES)
def test_the_flags_only_add_reasoning_and_in_order(library, family):
    default, between, everything = (library(family, OLD, **flag) for flag in ({}, {BETWEEN: True}, {ALL: True}))
    assert kept(default) <= kept(between) == FIXED_POLICIES["tool-cycle"]
    assert kept(everything) == FIXED_POLICIES["all"]
    decode = default.site.template.tokenizer.decode
    for probe in PROBES:
        least, more, most = (route.read(probe.request()).ids for route in (default, between, everything))
        assert len(least) <= len(more) < len(most)
        assert only_adds(decode(least), decode(more)) and only_adds(decode(more), decode(most))


@pytest.mark.parametrize("family", OLD_FAMILIES)
def test_the_flags_agree_in_a_live_cycle(library, family):
    live = Probe("live", "UCC")
    between, everything = (library(family, OLD, **{flag: True}) for flag in (BETWEEN, ALL))
    assert between.read(live.request()).ids == everything.read(live.request()).ids
    assert kept(between, [live]) == set(live.markers.values())


@pytest.mark.parametrize("flag", [ALL, BETWEEN])
def test_the_fallback_renderer_raises_on_either_flag(library, flag):
    fallback = library("qwen3", OLD, name="default")
    assert fallback.read(PROBES[0].request()).ids == by_template(fallback, PROBES[0].request())
    with pytest.raises(EngineError, match="NotImplementedError"):
        library("qwen3", OLD, name="default", **{flag: True})


@pytest.mark.parametrize(
    ("family", "switch", "value", "policy"),
    [
        ("qwen3.6", "preserve_thinking", True, "all"),
        ("qwen3.8", "preserve_thinking", False, "tool-cycle"),
        ("glm-5", "clear_thinking", False, "all"),
        ("glm-5.3", "clear_thinking", True, "tool-cycle"),
    ],
)
def test_the_templates_own_switches_replace_the_flags(library, family, switch, value, policy):
    default, switched = library(family), library(family, **{switch: value})
    kwargs = {"chat_template_kwargs": {switch: value}}
    assert kept(default) != kept(default, **kwargs) == kept(switched) == FIXED_POLICIES[policy]
    for probe in PROBES:
        assert switched.read(probe.request()).ids == by_template(
            default, json.dumps(json.loads(probe.request()) | kwargs)
        )


def test_thinking_retention_leaves_a_full_render_alone(library):
    assert kept(library("qwen3", thinking_retention="all")) == FIXED_POLICIES["tool-cycle"]


@pytest.mark.parametrize(
    ("version", "options", "message"),
    [(NEW, {ALL: True}, ALL), (OLD, {"no_such": 1}, "no_such"), (NEW, {"name": "qwen9"}, "qwen9")],
)
def test_a_wrong_option_is_an_error_that_names_it(library, version, options, message):
    with pytest.raises(EngineError, match=message):
        library("qwen3", version, **options)


def test_a_version_is_checked_before_anything_is_installed(library):
    with pytest.raises(ParityError, match="not a version of renderers"):
        library("qwen3", "newest")


@pytest.mark.parametrize(("family", "version"), [("qwen3.8", OLD), ("qwen2.5", NEW), ("gpt-oss", NEW)])
def test_a_family_without_a_usable_renderer_is_unsupported(library, family, version):
    assert library(family, version).plain.outcome == "unsupported"


def test_a_model_without_a_manifest_gets_the_renderer_that_the_library_lists(library):
    named = library("qwen3")
    assert library("qwen3", family=replace(named.site.family, renderer=None)).plain == named.plain


def test_only_kwargs_that_the_template_reads_matter(library):
    def read(family, version, **kwargs):
        return library(family, version).read(json.dumps(ask(chat_template_kwargs=kwargs)))

    assert read("qwen3", NEW, station=7) == read("qwen3", NEW) != read("qwen3", NEW, enable_thinking=False)
    assert read("qwen3", OLD, enable_thinking=False) == read("qwen3", NEW, enable_thinking=False)
    assert read("qwen3.6", OLD, preserve_thinking=True).outcome == "unsupported"


def test_a_run_compares_training_with_serving():
    before = set(psutil.Process().children(recursive=True))
    cases = ["basic/turns", "tools/one", "roles/developer-first", "endings/continue/text"]
    report = route_parity.run(families=["qwen3.8", "gemma-4"], releases="0.5.23", routes="renderers,chat", cases=cases)
    cells = by_id(report)
    assert cells["qwen3.8/0.5.23/basic/turns"].verdict == "match"
    assert cells["qwen3.8/0.5.23/tools/one"].causes == ("defer-loading-added",)
    assert cells["gemma-4/0.5.23/basic/turns"].causes == ("empty-thought-added",)
    assert cells["qwen3.8/0.5.23/roles/developer-first"].verdict == "refused"
    assert cells["qwen3.8/0.5.23/endings/continue/text"].verdict == "unsupported"
    assert report.run.versions["renderers"] == NEW
    assert not survivors(set(psutil.Process().children(recursive=True)) - before)


def test_a_live_server_with_another_tokenizer_is_not_compared(library):
    site = library("qwen3").site
    route = Renderers(
        replace(site, server=SglangServer(Endpoint("http://127.0.0.1:9"), ServerInfo("qwen3"), live=True))
    )
    with pytest.raises(ParityError, match="--model"):
        route.open()


@pytest.mark.slow
@pytest.mark.parametrize(
    "family", [name for name, each in load_manifests().items() if each.renderer not in (None, "gpt-oss")]
)
def test_every_named_renderer_loads(library, family):
    assert library(family).plain.outcome == "served"
