"""Renders requests with the `renderers` library: one line of JSON in, one line out.

An answer has `ids`, or one of `unsupported`, `refused` and `misconfigured` with a message.
"""

import inspect
import json
import os
import sys
from collections.abc import Callable, Container
from functools import lru_cache
from typing import Any

# Whatever a library prints must not be taken for an answer.
answers = os.fdopen(os.dup(1), "w", buffering=1)
os.dup2(2, 1)

import renderers  # noqa: E402
from transformers import AutoTokenizer  # noqa: E402


class Unsupported(Exception): ...


@lru_cache(maxsize=8)
def load_tokenizer(folder: str, model: str, stand_in: bool, trust_remote_code: bool) -> Any:
    tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=trust_remote_code)
    # The library chooses some defaults by the model's name.
    tokenizer.name_or_path = model
    if stand_in:
        # Its unknown token is `<|endoftext|>`, which the library would then take for a missing one.
        tokenizer.unk_token = None
    return tokenizer


def maker(tokenizer: Any, name: str) -> tuple[Callable[..., Any], Container[str] | None]:
    """What makes this renderer from keyword options, and the options that it knows. None stands for any."""
    if hasattr(renderers, "config_from_name"):
        config = type(renderers.config_from_name(name))
        return (
            lambda **options: renderers.create_renderer(tokenizer, config(**options)),
            None if name == "default" else config.model_fields.keys() - {"name"},
        )
    # Before 0.1.8 there are no config classes, and only a constructor takes the template's switches.
    kind = type(renderers.create_renderer(tokenizer, name))
    return (
        lambda **options: kind(tokenizer, **options),
        None if name == "default" else inspect.signature(kind).parameters.keys() - {"tokenizer"},
    )


@lru_cache(maxsize=32)
def renderer_for(setup_text: str, variables_text: str) -> Any:
    setup, variables = json.loads(setup_text), json.loads(variables_text)
    options, model = setup["options"], setup["model"]
    chosen = options.pop("name", None)
    name = chosen or setup["renderer"] or renderers.base.MODEL_RENDERER_MAP.get(model)
    if name is None:
        raise Unsupported(f"no renderer for {model}; choose one with --renderer-option name=NAME")
    if name == "gpt-oss" and setup["stand_in"]:
        raise Unsupported("a gpt-oss renderer that needs the model's own tokenizer; pass --real-models")
    tokenizer = load_tokenizer(setup["folder"], model, setup["stand_in"], setup["trust_remote_code"])
    try:
        make, known = maker(tokenizer, name)
    except ValueError:
        if chosen or name in renderers.base.RENDERER_REGISTRY:
            raise
        raise Unsupported(f"no renderer named {name}") from None
    if lacking := [each for each in variables if known is not None and each not in known]:
        raise Unsupported(f"no option `{lacking[0]}` on its {name} renderer")
    return make(**options | variables)


def answer(question: dict[str, Any]) -> dict[str, Any]:
    fault = "misconfigured"
    try:
        renderer_for(question["setup"], "{}")
        fault = "refused"
        request = json.loads(question["request"])
        ids = renderer_for(question["setup"], question["variables"]).render_ids(
            request["messages"],
            tools=request.get("tools") if question["tools"] else None,
            add_generation_prompt=True,
        )
        return {"ids": list(ids)}
    except Unsupported as error:
        fault, message = "unsupported", str(error)
    except Exception as error:  # A renderer may raise anything for a request that it does not expect.
        message = f"{type(error).__name__}: {' '.join(str(error).split())[:600]}"
    return {fault: message.encode(errors="backslashreplace").decode()}


for line in sys.stdin.buffer:
    print(json.dumps(answer(json.loads(line))), file=answers)
