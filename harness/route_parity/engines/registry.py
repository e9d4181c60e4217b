"""Every engine, and every kind of route."""

import re
from collections.abc import Mapping

from route_parity.core.errors import ParityError, unknown
from route_parity.engines import renderers
from route_parity.engines.base.engine import Engine, RouteKind
from route_parity.engines.sglang.engine import Sglang

DEFAULT = Sglang()
ENGINES: Mapping[str, Engine] = {"sglang": DEFAULT}
"""By the name that may stand before a build, as in `sglang:1.0.1`."""

_ENGINE_NAME = re.compile(r"^([a-z][\w.]*):(?!//)")
_LIBRARIES = {"renderers": renderers.KIND}
KINDS = {name: kind for engine in ENGINES.values() for name, kind in engine.kinds.items()} | _LIBRARIES


def without_engine(build: str) -> str:
    return _ENGINE_NAME.sub("", build)


def engine_of(build: str) -> Engine:
    named = _ENGINE_NAME.match(build)
    if named is None:
        return DEFAULT
    if named[1] not in ENGINES:
        raise ParityError(unknown("engine", named[1], list(ENGINES)))
    return ENGINES[named[1]]


def kind_on(engine: Engine, name: str) -> RouteKind:
    kind = engine.kinds.get(name) or _LIBRARIES.get(name)
    if kind is None:
        raise ParityError(f"{engine.project.title} has no {name} route; it has {', '.join(engine.kinds)}")
    return kind


def in_front_of(engine: Engine, sie: str | None) -> Engine:
    """What starts this engine's builds: the engine itself, or this build of SIE."""
    if sie is None:
        return engine
    from route_parity.engines.sie.engine import Sie

    if engine is not DEFAULT:
        raise ParityError(f"SIE runs {DEFAULT.project.title}, not {engine.project.title}")
    return Sie(sie.removeprefix("sie:"))
