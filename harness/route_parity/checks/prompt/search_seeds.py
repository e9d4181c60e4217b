"""Sets of rewrites that SGLang releases are known to apply together.

They are only the search's first guesses, which spare it most of its work. They prove nothing.
"""

from route_parity.checks.prompt.causes import REWRITES, Rewrite


def _first_forms(names: str) -> frozenset[Rewrite]:
    return frozenset(next(each for each in REWRITES if each.cause == name) for name in names.split())


_NONE: frozenset[Rewrite] = frozenset()
_ALWAYS = _first_forms("""
    reasoning-object-read effort-switches-thinking empty-tools-dropped tool-list-narrowed
    unknown-tool-keys-dropped description-default-added parameters-default-added tool-type-added
    tool-keys-reordered role-lowercased developer-not-folded unknown-message-keys-dropped
    null-message-keys-dropped other-parts-dropped trailing-assistant-as-user prefill-after-generation-prompt
    continuation-ignored big-integer-as-float arguments-default-added call-keys-rebuilt
""")
_UNTIL_0_5_20 = _first_forms("function-keys-reordered strict-default-added")
_FROM_0_5_20 = _first_forms(
    "result-parts-joined-differently schema-types-renamed schema-integer-as-float defer-loading-copied"
)
_DEFER_LOADING = _first_forms("defer-loading-added")
_FROM_0_5_23 = _first_forms("null-tool-keys-dropped")
_FROM_1_0 = _first_forms("reasoning-field-renamed thinking-object-read thinking-parts-as-reasoning")

_RELEASES = (
    _ALWAYS | _UNTIL_0_5_20,
    _ALWAYS | _UNTIL_0_5_20 | _FROM_0_5_20 | _DEFER_LOADING,
    _ALWAYS | _FROM_0_5_20 | _FROM_0_5_23 | _DEFER_LOADING,
    _ALWAYS | _FROM_0_5_20 | _FROM_0_5_23 | _FROM_1_0,
)
# SGLang picks one of these by whether the template loops over content.
_CONTENT_FORMATS = (
    _first_forms("parts-joined-differently result-parts-joined-differently"),
    _first_forms("parts-not-joined"),
)

# A multimodal server encodes the finished prompt again, whole.
_ENCODINGS = (_first_forms("prefill-encoded-apart"), _NONE)
_OTHER_APIS = _first_forms("strict-default-added developer-labelled prefill-as-user-turn")
# The Messages and Responses APIs rebuild each function with `strict` last. Dropping `strict` and adding it again
# would give the same prompt.
_STRICT_LAST = frozenset(each for each in REWRITES if each.form == "name, description, parameters, strict")
_SIE_WORKER = _first_forms("unknown-message-keys-dropped reasoning-dropped name-dropped")

SEARCH_SEEDS = (
    _NONE,
    *(release | content | each for each in _ENCODINGS for content in _CONTENT_FORMATS for release in _RELEASES),
    _SIE_WORKER,
    *(release | _OTHER_APIS for release in _RELEASES[2:]),
    *(release | _OTHER_APIS | _STRICT_LAST for release in _RELEASES[2:]),
    # Dropping the request's kwargs gives the same prompt, and the search would try that first.
    _first_forms("thinking-switch-overridden"),
    # /v1/messages, given reasoning to continue from.
    _first_forms("continuation-ignored reasoning-dropped"),
)
