"""A family's chat template and tokenizer, through the pinned transformers."""

import json
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any

from jinja2 import Undefined

from route_parity.core import wire
from route_parity.core.errors import ParityError
from route_parity.core.progress import SILENT, Progress
from route_parity.core.template_input import Item, TemplateInput
from route_parity.models import reference
from route_parity.models.family import Family
from route_parity.models.guest.reference.tokenizer import Refusal, Rendering
from route_parity.system.cache import sha256

_SHORT = 4000


class TemplateRefusal(Exception):
    """The template cannot render this request."""


class Tokenizer:
    def __init__(self, family: Family, progress: Progress = SILENT) -> None:
        try:
            self._loaded = reference.load(family.folder, family.trust_remote_code, progress)
        except Refusal as refusal:
            cause = " ".join(str(refusal).split())[:300]
            hint = " Pass --trust-remote-code to let its code run." if "custom code" in cause else ""
            raise ParityError(f"cannot load the tokenizer of {family.model}: {cause}{hint}") from None
        described = self._loaded.describe()
        if not described["source"]:
            raise ParityError(f"{family.model} has no chat template")
        self.folder = family.folder
        self.bos, self.source, self.markers = described["bos"], described["source"], described["markers"]
        # No cache refers back to `self`, so a vocabulary is freed as soon as its last user lets go.
        self._remembered = lru_cache(maxsize=1024)(self._loaded.encode)
        self._decoded = lru_cache(maxsize=16)(self._loaded.decode)
        self._own_prompt = lru_cache(maxsize=256)(partial(_own_prompt, self._loaded, self.bos))
        longest_first = sorted(self.markers, key=len, reverse=True)
        self._turns = re.compile(f"({'|'.join(map(re.escape, longest_first))})") if family.stand_in else None

    def encode(self, text: str) -> tuple[int, ...]:
        """Prompts repeat most of their text, and the stand-in encodes what lies between markers by itself."""
        pieces = self._turns.split(text) if self._turns else [text]
        encoded = (self._remembered(each) if len(each) < _SHORT else self._loaded.encode(each) for each in pieces)
        return tuple(chain.from_iterable(encoded))

    def decode(self, ids: Sequence[int]) -> str:
        """Remembered, because routes and builds mostly agree."""
        return self._decoded(tuple(ids))

    @cached_property
    def keeps_plain_text(self) -> bool:
        """Whether printable ASCII comes back from decoding as it was, also beside special tokens."""
        sample = " A  b ,\n\n".join(["", string.punctuation, *self.markers, "c"]) + "".join(self.markers) + "d"
        return self.decode(self.encode(sample)) == sample

    @property
    def sha256(self) -> str | None:
        files = (self.folder / name for name in ("tokenizer.json", "tokenizer.model", "tiktoken.model", "vocab.json"))
        return next((sha256(file.read_bytes()) for file in files if file.exists()), None)


@dataclass(frozen=True)
class Template:
    """A template as one server sees it: at that server's time, with its default variables."""

    tokenizer: Tokenizer
    now: datetime
    defaults: str = "{}"
    """As JSON text."""

    def input_for(self, request: str) -> TemplateInput:
        return _input_for(request, self.defaults, self.tokenizer.bos)

    def render(self, template_input: TemplateInput) -> str:
        return _render(self.tokenizer._loaded, template_input, self.now)

    def prompt(self, request: str) -> str:
        """What the `queued` worker renders. Remembered, so that it is rendered once for all releases and proofs."""
        return self.tokenizer._own_prompt(request, self.defaults, self.now)

    @property
    def date_formats(self) -> list[str]:
        """How it spells today's date, if it shows that."""
        return _date_formats(self.tokenizer.source)

    def on_the_day_of(self, prompt: str) -> "Template":
        """A live server may be in another time zone, or pass midnight between two readings."""
        formats = self.date_formats
        days = (datetime.now() + timedelta(days=offset) for offset in (0, -1, 1))
        shown = (day for day in (self.now, *days) if any(day.strftime(each) in prompt for each in formats))
        return replace(self, now=next(shown, self.now)) if formats else self


def _input_for(request: str, defaults: str, bos: str | None) -> TemplateInput:
    try:
        return TemplateInput.of(json.loads(request), json.loads(defaults), bos)
    except ValueError as error:
        raise TemplateRefusal(str(error)) from None


def _plain(value: Any) -> Any:
    """With dicts in place of items, as a server's template is given: errors name the class of a value."""
    if isinstance(value, Item):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) if isinstance(each, Item) else each for each in value]
    return value


def _render(loaded: reference.Loaded, template_input: TemplateInput, now: datetime) -> str:
    variables = template_input.variables
    undefined = [name for name, value in variables.items() if isinstance(value, Undefined)]
    rendering = Rendering(
        messages=_plain(template_input.messages),
        tools=_plain(template_input.tools),
        variables={name: _plain(value) for name, value in variables.items() if name not in undefined},
        undefined=undefined,
        add_generation_prompt=template_input.add_generation_prompt,
        continue_final_message=template_input.continue_final_message,
        dialect=template_input.dialect,
        prefill=template_input.prefill,
        now=now.isoformat(),
    )
    try:
        prompt = loaded.render(rendering)
    except Refusal as refusal:
        raise TemplateRefusal(wire.encodable(str(refusal))) from None
    for step in template_input.finish:
        prompt = step(prompt)
    return prompt


def _own_prompt(loaded: reference.Loaded, bos: str | None, request: str, defaults: str, now: datetime) -> str:
    return _render(loaded, _input_for(request, defaults, bos), now)


@lru_cache(maxsize=64)
def _date_formats(source: str) -> list[str]:
    return re.findall(r"""strftime_now\(\s*\\?["'](.+?)\\?["']""", source)
