"""Named rewrites. A cause is reported only when applying it reproduces the other route's prompt."""

from route_parity.checks.prompt.causes import history, refusals
from route_parity.checks.prompt.causes.order import REFUSAL_ORDER, REWRITE_ORDER
from route_parity.checks.prompt.causes.refusals import TOO_LARGE
from route_parity.checks.prompt.causes.registry import Rewrite, Touch
from route_parity.core.cell import UNEXPLAINED
from route_parity.core.report import CauseInfo

__all__ = ["CATALOG", "FEATURES", "NARROW", "REWRITES", "TOO_LARGE", "USAGE_MISCOUNTED", "Rewrite", "Touch"]

USAGE_MISCOUNTED = "usage-miscounted"

CATALOG: dict[str, CauseInfo] = {
    UNEXPLAINED: CauseInfo("No known cause reproduces this difference.", "Shrink it with `repro`, and read the diff."),
    USAGE_MISCOUNTED: CauseInfo(
        "The reported prompt_tokens is not the length of the prompt.",
        "Do not bill or budget by this route's usage until it is mended.",
    ),
    **history.INFO,
    **{cause.name: cause.info for cause in REWRITE_ORDER},
    **refusals.INFO,
    **{feature.name: feature.info for feature in REFUSAL_ORDER},
}


def _ranked_rewrites() -> list[Rewrite]:
    rewrites: list[Rewrite] = []
    for cause in REWRITE_ORDER:
        for form, arguments in cause.arguments_by_form.items():
            rewrites.append(Rewrite(cause.name, cause.change, arguments, rank=len(rewrites), form=form))
    return rewrites


REWRITES = _ranked_rewrites()
NARROW = {cause.name for cause in REWRITE_ORDER if cause.narrow}
FEATURES = {feature.name: feature.remove for feature in REFUSAL_ORDER}
