"""What each release can do."""

from packaging.version import Version

from route_parity.apis import features
from route_parity.core.labels import as_version

# Before it, SGLang hands the input items of /v1/responses to the chat template as they are.
READS_ITEMS = "0.5.14"

_ROUTES = {"tokenize": "0.5.12", "rust": "0.5.20"}
_FEATURES = {
    "/v1/messages": {
        "$.reasoning_effort": "0.5.14",
        features.LATER_SYSTEM_MESSAGE: "0.5.14",
        features.STRICT_TOOL: "0.5.23",
    },
    "/v1/responses": {
        "$.tools": READS_ITEMS,
        "$.stream": READS_ITEMS,
        features.FUNCTION_CALLS: READS_ITEMS,
        features.REPLAYED_OUTPUT: READS_ITEMS,
        "$.chat_template_kwargs": "0.5.18",
        "$.response_format": "0.5.18",
        features.NAMED_CHOICE: "0.5.18",
    },
}


def older(release: str | None, than: str | None) -> bool:
    """A build whose release is not known is taken for a new one."""
    version = as_version(release)
    return version is not None and than is not None and version < Version(than)


def lacks_route(kind: str, release: str | None) -> str | None:
    since = _ROUTES.get(kind)
    return f"the {kind} route needs SGLang {since} or later" if older(release, since) else None


def lacks_feature(path: str, feature: str, release: str | None) -> str | None:
    since = _FEATURES[path].get(feature)
    return f"before SGLang {since}" if since and older(release, since) else None
