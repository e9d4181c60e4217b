"""A family's chat template and tokenizer, through transformers."""

import json
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import chain

from route_parity.core import wire
from route_parity.core.errors import ParityError
from route_parity.core.template_input import Item, TemplateInput
from route_parity.models.family import Family
from route_parity.models.loading import load_tokenizer
from route_parity.system.cache import sha256

_SHORT = 4000


class TemplateRefusal(Exception):
    """The template cannot render this request."""


class Tokenizer:
    def __init__(self, family: Family) -> None:
        try:
            self.hf = load_tokenizer(family.folder, trust_remote_code=family.trust_remote_code)
        except Exception as error:  # Each tokenizer class fails in its own way.
            cause = " ".join(str(error).split())[:300]
            hint = " Pass --trust-remote-code to let its code run." if "custom code" in cause else ""
            raise ParityError(f"cannot load the tokenizer of {family.model}: {cause}{hint}") from None
        legacy = family.folder / "chat_template.json"
        if not self.hf.chat_template and legacy.exists():
            self.hf.chat_template = json.loads(legacy.read_bytes())["chat_template"]
        if not self.hf.chat_template:
            raise ParityError(f"{family.model} has no chat template")
        self.folder = family.folder
        self.bos: str | None = self.hf.bos_token
        self.source: str = (
            self.hf.chat_template if isinstance(self.hf.chat_template, str) else json.dumps(self.hf.chat_template)
        )
        self._backend = getattr(self.hf, "backend_tokenizer", None)
        if self._backend is not None:
            # Some files ask for both, and transformers turns them off only within its own calls.
            self._backend.no_truncation()
            self._backend.no_padding()
        self._remembered = lru_cache(maxsize=1024)(self._encode)
        longest_first = sorted(self.markers, key=len, reverse=True)
        self._turns = re.compile(f"({'|'.join(map(re.escape, longest_first))})") if family.stand_in else None

    def encode(self, text: str) -> tuple[int, ...]:
        """Prompts repeat most of their text, and the stand-in encodes what lies between markers by itself."""
        pieces = self._turns.split(text) if self._turns else [text]
        encoded = (self._remembered(each) if len(each) < _SHORT else self._encode(each) for each in pieces)
        return tuple(chain.from_iterable(encoded))

    def _encode(self, text: str) -> tuple[int, ...]:
        if self._backend is None:
            return tuple(self.hf.encode(text, add_special_tokens=False))
        # Unlike `encode`, it tracks no offsets and lets other threads run.
        return tuple(self._backend.encode_batch_fast([text], add_special_tokens=False)[0].ids)

    def decode(self, ids: Sequence[int]) -> str:
        if self._backend is None:
            return str(self.hf.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False))
        return str(self._backend.decode(ids, skip_special_tokens=False))

    @cached_property
    def keeps_plain_text(self) -> bool:
        """Whether printable ASCII comes back from decoding as it was, also beside special tokens."""
        sample = " A  b ,\n\n".join(["", string.punctuation, *self.markers, "c"]) + "".join(self.markers) + "d"
        return self.decode(self.encode(sample)) == sample

    @cached_property
    def markers(self) -> list[str]:
        return [token.content for token in self.hf.added_tokens_decoder.values()]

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
        try:
            return TemplateInput.of(json.loads(request), json.loads(self.defaults), self.tokenizer.bos)
        except ValueError as error:
            raise TemplateRefusal(str(error)) from None

    def render(self, template_input: TemplateInput) -> str:
        try:
            prompt = self._run_template(template_input) + template_input.prefill
            # Half a surrogate pair renders, but no tokenizer takes it.
            prompt.encode()
        except Exception as error:  # A template is a program, and may raise anything.
            # Jinja names the class of a value that lacks an attribute, and a server's template is given dicts.
            message = str(error).replace(f"{Item.__module__}.{Item.__name__} object", "dict object")
            raise TemplateRefusal(wire.encodable(message) or type(error).__name__) from None
        for step in template_input.finish:
            prompt = step(prompt)
        return prompt

    def _run_template(self, template_input: TemplateInput) -> str:
        if template_input.dialect:
            from route_parity.models import dialect

            return dialect.render(self.tokenizer.hf, template_input, self.now)
        prompt: str = self.tokenizer.hf.apply_chat_template(
            template_input.messages,
            tools=template_input.tools,
            tokenize=False,
            add_generation_prompt=template_input.add_generation_prompt,
            continue_final_message=template_input.continue_final_message,
            **{"strftime_now": self.now.strftime, **template_input.variables},
        )
        return prompt

    def prompt(self, request: str) -> str:
        """What the `queued` worker renders."""
        return _own_prompt(self, request)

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


@lru_cache(maxsize=512)
def _own_prompt(template: Template, request: str) -> str:
    """Remembered, so that a request is rendered once for all releases and for their proofs."""
    return template.render(template.input_for(request))


@lru_cache(maxsize=64)
def _date_formats(source: str) -> list[str]:
    return re.findall(r"""strftime_now\(\s*\\?["'](.+?)\\?["']""", source)
