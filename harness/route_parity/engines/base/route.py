"""What every route offers, and what it is given."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from route_parity.core import wire
from route_parity.core.progress import SILENT, Progress
from route_parity.core.reading import Reading
from route_parity.core.wire import Body
from route_parity.engines.base.server import Server
from route_parity.models.family import Family
from route_parity.models.template import Template

# Digits, an accent and a line break show whether two tokenizers split text alike.
PLAIN_TEXT = "It's 2048 steps to the café.\nHow many more?"
PLAIN_REQUEST = wire.dumps({"messages": [{"role": "user", "content": PLAIN_TEXT}]})


@dataclass(frozen=True)
class Site:
    """Where a route runs."""

    family: Family
    template: Template
    server: Server
    library_version: str | None = None
    library_options: Mapping[str, Any] = field(default_factory=dict)
    """These two are for a route that is a library's."""
    input_logprobs: bool = False
    """The user lets a server be asked for them."""
    progress: Progress = SILENT


class Route(ABC):
    """Turns requests, as JSON text, into readings. Its methods are called from several threads."""

    is_template = False
    """Its prompt is the template's own rendering, encoded whole."""

    def __init__(self, site: Site) -> None:
        self.site = site

    @property
    def lanes(self) -> int:
        """How many lists of requests it does best to read at once."""
        return self.site.server.lanes

    @abstractmethod
    def open(self) -> Reading:
        """Read the plain request, learning how to read others. Raises EngineError if it is not served.

        An `unsupported` reading says that the route cannot serve this family at all.
        """

    @abstractmethod
    def read(self, request: str) -> Reading:
        """Never raises for anything that a server or a request does. Leaves `text` to the caller."""

    def with_template(self, template: Template) -> Self:
        """The same open route, rendering as on another day."""
        other = copy.copy(self)
        other.site = replace(self.site, template=template)
        return other

    def read_all(self, requests: Sequence[str]) -> list[Reading]:
        """In order."""
        return [self.read(request) for request in requests]

    def answer(self, request: str, tokens: int) -> str | None:
        """The model's greedy output. None if this route gives none."""
        return None

    def continuation(self, ids: Sequence[int], tokens: int) -> str | None:
        """Its model's greedy output after these ids."""
        return self.site.server.continuation(ids, tokens)

    def replay(self, request: str) -> tuple[str, Body] | None:
        """A path and a body that give the same prompt on any server with this model, if there are such."""
        return None

    def close(self) -> None: ...  # noqa: B027
