"""Causes that can give one request the same prompt.

Trying every rewrite in the place of every other would take several times as long as the rest of a run.
"""

from functools import cache

from route_parity.checks.prompt.causes import REWRITES, Rewrite
from route_parity.checks.prompt.causes.history import EARLIER_PROMPT

# Each line is a group. In a group of one cause, its variants can be mistaken for one another.
GROUPS = (
    "developer-not-folded developer-dropped",
    "unknown-message-keys-dropped reasoning-dropped name-dropped null-message-keys-dropped",
    "null-message-keys-dropped result-ids-dropped",
    "reasoning-dropped reasoning-moved-into-content",
    "tools-reordered tools-sorted tools-reversed",
    "tools-dropped tool-list-narrowed",
    "unknown-tool-keys-dropped null-tool-keys-dropped strict-dropped",
    "null-tool-keys-dropped description-default-added",
    "schema-keywords-dropped schema-nulls-dropped strict-property-dropped",
    "function-keys-reordered tool-keys-sorted",
    "function-keys-reordered strict-dropped",
    "cache-ignores-key-order tool-keys-sorted argument-keys-sorted",
    "parts-joined-differently system-parts-joined-differently parts-not-joined other-parts-dropped",
    "result-parts-joined-differently result-parts-not-joined other-parts-dropped",
    "parts-joined-differently empty-parts-dropped",
    "system-messages-hoisted same-role-messages-merged",
    "empty-messages-dropped blank-system-dropped content-trimmed",
    "content-trimmed spaces-lost content-wrapped-in-parts",
    "template-kwargs-dropped thinking-switch-overridden format-switches-thinking-off",
    "template-kwargs-dropped reasoning-effort-dropped effort-overridden-by-default",
    "arguments-not-parsed arguments-respelled arguments-pasted-as-sent json-compacted json-ascii-escaped",
    "prefill-after-generation-prompt empty-thought-added",
    "null-content-kept scalars-lowercased",
    "arguments-default-added",
    "big-integer-as-float",
    "json-html-escaped",
    "unicode-normalized",
)


@cache
def rivals_of(cause: str) -> list[Rewrite]:
    """The rewrites to try in a cause's place, its own variants included."""
    if cause == EARLIER_PROMPT:
        # An earlier request can differ from this one in any way.
        return REWRITES
    names = {name for group in GROUPS if cause in group.split() for name in group.split()}
    return [each for each in REWRITES if each.cause in names]
