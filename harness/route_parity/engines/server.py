"""A running SGLang, and what starts one."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from packaging.version import InvalidVersion, Version

from route_parity.core.errors import EngineError
from route_parity.models.family import Family
from route_parity.models.manifest import Manifest
from route_parity.system.endpoint import Access, Endpoint


@dataclass(eq=False)
class Server:
    endpoint: Endpoint
    model: str
    """The name that requests carry."""
    release: str | None = None
    """None if it does not say, as a gateway does not."""
    model_path: str | None = None
    revision: str | None = None
    template_defaults: dict[str, Any] = field(default_factory=dict)
    weightless: dict[str, Any] | None = None
    """Set on our weightless engine: its `family`, `folder`, `stand_in` and `clock`."""
    live: bool = False
    """Someone else started it."""
    logged_ids: Callable[[str], Sequence[int] | None] | None = None
    """Finds a prompt by its reply's id, where the server writes prompts to a log."""
    cannot_serve: Callable[[dict[str, Any]], str | None] = lambda body: None
    """Why this server cannot take a chat request, where that is known beforehand."""
    trouble: Callable[[], str | None] = lambda: None
    """The end of its log, once a server that we started has died."""

    @property
    def clock(self) -> datetime | None:
        """The time that its templates see, if that is fixed."""
        stopped = (self.weightless or {}).get("clock")
        return datetime.fromisoformat(stopped) if stopped else None


def describe(endpoint: Endpoint, model: str | None = None) -> Server:
    """Ask a server what it is. Its info holds its API keys too, so only named fields are kept."""
    reply = endpoint.get("/server_info")
    if reply.status == 404:
        reply = endpoint.get("/get_server_info")
    info = reply.json() if reply.status == 200 else None
    info = info if isinstance(info, dict) else {}
    states = [state for state in info.get("internal_states") or [] if isinstance(state, dict)]
    defaults = info.get("default_chat_template_kwargs") or {}
    return Server(
        endpoint,
        model=model or info.get("served_model_name") or info.get("model_path") or _only_model(endpoint),
        release=_release(info.get("version")),
        model_path=info.get("tokenizer_path") or info.get("model_path"),
        revision=info.get("revision"),
        template_defaults=json.loads(defaults) if isinstance(defaults, str) else defaults,
        weightless=states[0].get("route_parity") if states else None,
    )


def _release(version: object) -> str | None:
    try:
        return str(Version(str(version)))
    except InvalidVersion:
        return None


def _only_model(endpoint: Endpoint) -> str:
    reply = endpoint.get("/v1/models")
    if reply.status in (401, 403):
        raise EngineError(f"{endpoint.name} wants a key ({endpoint.complaint(reply)}). Give it with --api-key-env.")
    try:
        names = [str(model["id"]) for model in reply.json()["data"]]
    except (TypeError, KeyError):
        raise EngineError(
            f"{endpoint.name} answers neither /server_info nor /v1/models ({endpoint.complaint(reply)}). "
            "Check the URL, or name the model with --served-model."
        ) from None
    if len(names) != 1:
        raise EngineError(f"{endpoint.name} serves {', '.join(names[:10]) or 'no model'}: choose with --served-model")
    return names[0]


@contextmanager
def connect(url: str, access: Access, model: str | None, **limits: Any) -> Iterator[Server]:
    """Someone's live server. `limits` are the endpoint's."""
    with closing(Endpoint(url, access, **limits)) as endpoint:
        server = describe(endpoint, model)
        server.live = True
        yield server


class Engine(ABC):
    """Starts servers. Its methods are called from several threads."""

    one_at_a_time = False
    """A server takes the whole machine, or the whole GPU."""
    lanes = 1
    """How many requests a server does best to have in flight."""
    labels: tuple[str, ...] = ()
    """One sentence for each thing in it that stands in for the real one."""
    routes: Mapping[str, str] = {}
    """Route kinds that it serves in its own way, as `module:Class`."""

    @abstractmethod
    def serve(self, family: Family, release: str, *, rust: bool = False) -> AbstractContextManager[Server]:
        """A server that is ready, and is gone when the block ends. Raises EngineError."""

    @abstractmethod
    def environments(self) -> dict[str, dict[str, str]]:
        """For each environment that was used, the versions that bear on a prompt."""

    def catalog(self, manifests: Mapping[str, Manifest]) -> dict[str, Manifest]:
        """Its own families, which replace the default ones."""
        return {}

    def pinned_release(self, family: str) -> str | None:
        """The release that it runs this family on, which replaces the default ones."""
        return None

    def lacks(self, family: Family) -> str | None:
        """Why it cannot serve this family on any release."""
        return None

    def prepare(self, release: str) -> None:  # noqa: B027
        """Begin what `serve` will need for this release, so that it overlaps other work."""

    def close(self) -> None: ...  # noqa: B027

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
