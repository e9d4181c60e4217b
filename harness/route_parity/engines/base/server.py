"""A running server, as routes see it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from msgspec import Struct

from route_parity.core.template_input import has_media
from route_parity.core.wire import Body
from route_parity.models.family import Family
from route_parity.system.endpoint import Endpoint

# They have no part in a prompt, and make a model server run code that its usual traffic may never have run. A seed
# kills a server that lacks one kernel.
_RISKY_FOR_A_MODEL = (
    "seed",
    "logit_bias",
    "custom_logit_processor",
    "custom_params",
    "prompt_logprobs",
    "return_logprob",
    "logprob_start_len",
    "return_hidden_states",
    "return_routed_experts",
)


@dataclass(frozen=True)
class Ask:
    """What to add to a request so that a server shows its prompt."""

    fields: Mapping[str, Any] = field(default_factory=dict)
    headers: Mapping[str, str] = field(default_factory=dict)
    on_streams: bool = True
    """False where the server refuses these fields on a stream. That refusal would be ours, not the request's."""


class WeightlessInfo(Struct, frozen=True):
    """What a server of ours that has no model says of itself."""

    family: str = ""
    folder: str = ""
    stand_in: bool = False
    clock: datetime | None = None
    """The time that its templates see, if that is fixed."""


@dataclass(frozen=True)
class ServerInfo:
    model: str
    version: str | None = None
    """None if it is not known, as a gateway's is not. It is then taken for the newest."""
    model_path: str | None = None
    revision: str | None = None
    template_defaults: Mapping[str, Any] = field(default_factory=dict)
    weightless: WeightlessInfo | None = None
    prompt_flags: tuple[str, ...] = field(default=(), repr=False)
    """Those that would make a server of ours render as it does, as far as it tells."""


class Server(ABC):
    chat_asks: Sequence[Ask] = (Ask(),)
    """The ways to ask its chat route for the prompt, least intrusive first."""
    lanes = 1
    """How many requests it does best to have in flight."""
    salt_fields: Sequence[str] = ()
    """The fields that may give a request a prefix cache of its own."""
    shows_every_prompt = False
    """A reply without one has gone wrong."""
    is_typical = True
    """Any server of this engine would make the same prompt of a request."""

    def __init__(self, endpoint: Endpoint, info: ServerInfo, *, live: bool = False) -> None:
        self.endpoint, self.info = endpoint, info
        self.live = live
        """Someone else started it."""
        self.model = info.model
        """The name that requests carry."""

    @property
    def clock(self) -> datetime | None:
        return self.info.weightless.clock if self.info.weightless else None

    @property
    def has_stand_in(self) -> bool:
        """It says that its tokenizer is the stand-in."""
        return bool(self.info.weightless and self.info.weightless.stand_in)

    @property
    def runs_a_model(self) -> bool:
        return self.info.weightless is None

    def withheld(self, body: Body) -> list[str]:
        """The fields of this chat request that it is not sent."""
        return [name for name in _RISKY_FOR_A_MODEL if self.runs_a_model and body.get(name) is not None]

    @abstractmethod
    def prompt_ids(self, events: list[Any]) -> tuple[int, ...] | None:
        """Of the request that this thread has just had this reply to, if the server shows them."""

    @abstractmethod
    def decode(self, ids: Sequence[int]) -> str:
        """With its own tokenizer. Raises EngineError."""

    def encode(self, texts: Sequence[str]) -> list[tuple[int, ...]] | None:
        """With its own tokenizer, and no special tokens added. None if it will not."""
        return None

    def cached_tokens(self, ids: Sequence[int], salt: Mapping[str, str]) -> int | None:
        """How many of these ids, from the first, its prefix cache holds. Asking puts them there, and one more."""
        return None

    def continuation(self, ids: Sequence[int], tokens: int) -> str | None:
        """The model's greedy output after these very ids. None if it takes no ids."""
        return None

    def cannot_serve(self, body: Body) -> str | None:
        """Why it cannot take this chat request, where that is known beforehand."""
        if self.info.weightless and has_media(body):
            return "the weightless engine takes no image, audio or video"
        return None

    def lacks_api(self, path: str, family: Family) -> str | None:
        """Why this API serves nothing of this family."""
        return None

    def lacks_feature(self, path: str, feature: str) -> str | None:
        """Since when its engine reads this part of an API, as "before SGLang 0.5.14", if this server does not."""
        return None

    def trouble(self) -> str | None:
        """The end of its log, once a server that we started has died."""
        return None
