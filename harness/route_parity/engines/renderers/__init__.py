"""The `renderers` library, which trainers use in place of a chat template."""

from route_parity.engines.base.engine import RouteKind

DEFAULT_VERSION = "0.1.12"
KIND = RouteKind(
    "route_parity.engines.renderers.route:Renderers",
    "the renderers library; @VERSION is the library's",
    library_version=DEFAULT_VERSION,
)
