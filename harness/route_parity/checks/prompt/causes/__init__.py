"""Named rewrites. A cause is reported only when applying it reproduces the other route's prompt."""

# The order of import is the order in which rewrites apply.
from route_parity.checks.prompt.causes import history, controls, tools, apis, messages, calls, sie, renderers, rendering  # noqa: F401, I001
from route_parity.checks.prompt.causes.refusals import FEATURES, TOO_LARGE
from route_parity.checks.prompt.causes.registry import CATALOG, NARROW, REWRITES, USAGE_MISCOUNTED, Rewrite, Touch

__all__ = ["CATALOG", "FEATURES", "NARROW", "REWRITES", "TOO_LARGE", "USAGE_MISCOUNTED", "Rewrite", "Touch"]
