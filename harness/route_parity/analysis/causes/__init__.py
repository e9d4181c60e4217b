"""Named rewrites. A cause is reported only when applying it reproduces the other route's prompt."""

# The order of import is the order in which rewrites apply.
from route_parity.analysis.causes import history, controls, tools, apis, messages, calls, sie, renderers, rendering  # noqa: F401, I001
from route_parity.analysis.causes.refusals import FEATURES
from route_parity.analysis.causes.registry import CATALOG, REWRITES, USAGE_MISCOUNTED, Rewrite

__all__ = ["CATALOG", "FEATURES", "REWRITES", "USAGE_MISCOUNTED", "Rewrite"]
