"""The catalog against the tables of played faults and against the manual. No engine is started."""

import pkgutil
import re
from collections import Counter
from importlib import import_module

from faults import caches, calls, controls, defaults, messages, refusals, renderers, rendering, tools
from route_parity.checks.prompt import causes
from route_parity.checks.prompt.causes import CATALOG
from route_parity.checks.prompt.causes.order import REFUSAL_ORDER, REWRITE_ORDER
from route_parity.checks.prompt.causes.refusals import REFUSES_EACH_FIELD, Feature
from route_parity.checks.prompt.causes.registry import Cause
from route_parity.checks.prompt.lookalikes import GROUPS
from route_parity.core.cell import UNEXPLAINED
from support import ROOT


def test_every_cause_that_is_defined_is_listed_once():
    modules = [import_module(f"{causes.__name__}.{each.name}") for each in pkgutil.iter_modules(causes.__path__)]
    defined = {value for module in modules for value in vars(module).values() if isinstance(value, Cause | Feature)}
    listed = Counter(each.name for each in (*REWRITE_ORDER, *REFUSAL_ORDER))
    assert listed == Counter(each.name for each in (*defined, *REFUSES_EACH_FIELD))
    assert [name for name, count in listed.items() if count > 1] == []


def test_every_cause_is_played():
    tables = (caches, calls, controls, defaults, messages, refusals, renderers, rendering, tools)
    played = {cause for table in tables for play in table.PLAYS for cause in play.forms}
    assert played == set(CATALOG) - {UNEXPLAINED}


def test_the_lookalike_groups_name_only_causes():
    assert {name for group in GROUPS for name in group.split()} <= set(CATALOG)


def test_the_manual_lists_every_cause():
    listed = re.findall(r"(?m)^\| `([\w-]+)` \| (.*) \|$", (ROOT / "docs/causes.md").read_text())
    assert dict(listed) == {name: cause.explanation for name, cause in CATALOG.items()}
