"""The catalog against the tables of played faults and against the manual. No engine is started."""

import re

from faults import caches, calls, controls, defaults, messages, refusals, renderers, rendering, tools
from route_parity.checks.prompt.causes import CATALOG
from route_parity.checks.prompt.lookalikes import GROUPS
from route_parity.core.cell import UNEXPLAINED
from support import ROOT


def test_every_cause_is_played():
    tables = (caches, calls, controls, defaults, messages, refusals, renderers, rendering, tools)
    played = {cause for table in tables for play in table.PLAYS for cause in play.forms}
    assert played == set(CATALOG) - {UNEXPLAINED}


def test_the_lookalike_groups_name_only_causes():
    assert {name for group in GROUPS for name in group.split()} <= set(CATALOG)


def test_the_manual_lists_every_cause():
    listed = re.findall(r"(?m)^\| `([\w-]+)` \| (.*) \|$", (ROOT / "docs/causes.md").read_text())
    assert dict(listed) == {name: cause.explanation for name, cause in CATALOG.items()}
