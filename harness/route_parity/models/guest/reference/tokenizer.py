"""A model's tokenizer and chat template. Only plain data goes in and out, so that it can cross a pipe."""

import json
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TypedDict

from jinja2 import Undefined

from .loading import load_tokenizer


class Refusal(Exception):
    """The model's files do not load, or its template raised. Never a fault of the process that ran them."""


class Description(TypedDict):
    bos: str | None
    source: str
    """Empty if the model has no chat template."""
    markers: list[str]


class Rendering(TypedDict):
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]] | None
    variables: dict[str, Any]
    undefined: list[str]
    """Variables that the template must find undefined, even if transformers would give them."""
    add_generation_prompt: bool
    continue_final_message: bool
    dialect: dict[str, Any]
    prefill: str
    now: str
    """In ISO format."""


class LoadedTokenizer:
    def __init__(self, folder: str, trust_remote_code: bool) -> None:
        try:
            self._hf = load_tokenizer(folder, trust_remote_code=trust_remote_code)
            legacy = Path(folder, "chat_template.json")
            if not self._hf.chat_template and legacy.exists():
                self._hf.chat_template = json.loads(legacy.read_bytes())["chat_template"]
        except Exception as error:  # Each tokenizer class fails in its own way.
            raise Refusal(str(error)) from None
        self._backend = getattr(self._hf, "backend_tokenizer", None)
        if self._backend is not None:
            # Some files ask for both, and transformers turns them off only within its own calls.
            self._backend.no_truncation()
            self._backend.no_padding()

    def describe(self) -> Description:
        template = self._hf.chat_template or ""
        return Description(
            bos=self._hf.bos_token,
            source=template if isinstance(template, str) else json.dumps(template),
            markers=[token.content for token in self._hf.added_tokens_decoder.values()],
        )

    def encode(self, text: str) -> tuple[int, ...]:
        if self._backend is None:
            return tuple(self._hf.encode(text, add_special_tokens=False))
        # Unlike `encode`, it tracks no offsets and lets other threads run.
        return tuple(self._backend.encode_batch_fast([text], add_special_tokens=False)[0].ids)

    def decode(self, ids: Sequence[int]) -> str:
        if self._backend is None:
            return str(self._hf.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False))
        return str(self._backend.decode(ids, skip_special_tokens=False))

    def render(self, rendering: Rendering) -> str:
        try:
            prompt = self._run_template(rendering) + rendering["prefill"]
            # Half a surrogate pair renders, but no tokenizer takes it.
            prompt.encode()
        except ImportError:
            # A template cannot import, so the installation is broken.
            raise
        except Exception as error:  # A template is a program, and may raise anything.
            raise Refusal(str(error) or type(error).__name__) from None
        return prompt

    def _run_template(self, rendering: Rendering) -> str:
        variables = {"strftime_now": datetime.fromisoformat(rendering["now"]).strftime, **rendering["variables"]}
        variables |= {name: Undefined() for name in rendering["undefined"]}
        if rendering["dialect"]:
            from . import dialect

            return dialect.render(
                self._hf,
                rendering["dialect"],
                variables,
                messages=rendering["messages"],
                tools=rendering["tools"],
                add_generation_prompt=rendering["add_generation_prompt"],
            )
        prompt: str = self._hf.apply_chat_template(
            rendering["messages"],
            tools=rendering["tools"],
            tokenize=False,
            add_generation_prompt=rendering["add_generation_prompt"],
            continue_final_message=rendering["continue_final_message"],
            **variables,
        )
        return prompt
