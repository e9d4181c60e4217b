"""Make SGLang render tools as they were sent.

    python as_sent.py --model-path ...        in place of `python -m sglang.launch_server --model-path ...`

With it, `/v1/chat/completions` gives the chat template what the client wrote:

- each tool with its own keys, in its own order, and no added defaults;
- every tool when `tool_choice` names one, and none when it is "none";
- `developer` messages as `system`;
- no prompt from a cache that ignores key order.

This file needs nothing but SGLang. It refuses to start on a release whose methods it does not recognise.
"""

import argparse
import copy
import functools
import inspect
import os
import runpy
from pathlib import Path
from typing import Any

import yaml

# By the id of each request in flight. SGLang renders in a thread pool, where a context variable would be lost.
_sent_tools: dict[int, list[Any] | None] = {}

_EXPECTED = {
    "handle_request": ["self", "request", "raw_request"],
    "_apply_jinja_template": ["self", "request", "tools", "is_multimodal"],
}
_RENDER = "_render_and_encode_chat_template"


def _check(serving: type) -> None:
    def parameters(name: str) -> list[str]:
        return list(inspect.signature(getattr(serving, name)).parameters) if hasattr(serving, name) else []

    unknown = [name for name, expected in _EXPECTED.items() if parameters(name) != expected]
    if "_chat_template_cache" in inspect.getsource(serving) and "use_cache" not in parameters(_RENDER):
        unknown.append(_RENDER)
    if unknown:
        raise SystemExit(f"as_sent.py does not recognise this SGLang's {serving.__name__}.{unknown[0]}")


def _fold_developer(request: Any) -> None:
    for message in request.messages:
        if message.role == "developer":
            message.role = "system"


def _as_sent(parsed: Any, sent: Any) -> list[Any] | None:
    """The sent tools, if each is the one that SGLang parsed at its position. Other APIs make their own."""
    if not parsed or not isinstance(sent, list) or len(sent) != len(parsed):
        return None
    try:
        same = all(
            type(tool).model_validate(copy.deepcopy(raw)) == tool for tool, raw in zip(parsed, sent, strict=True)
        )
    except ValueError:
        return None
    # SGLang goes on to edit the schemas in place.
    return copy.deepcopy(sent) if same else None


def _tools_to_render(request: Any, chosen: Any) -> Any:
    if request.tool_choice == "none":
        return None
    return _sent_tools.get(id(request)) or chosen


def _skip_cache(serving: type) -> None:
    render = getattr(serving, _RENDER, None)
    if render is None or "use_cache" not in inspect.signature(render).parameters:
        return

    @functools.wraps(render)
    def uncached(self: Any, *args: Any, **kwargs: Any) -> Any:
        return render(self, *args, **kwargs | {"use_cache": False})

    setattr(serving, _RENDER, uncached)


def install() -> None:
    from sglang.srt.entrypoints.openai.serving_chat import OpenAIServingChat

    _check(OpenAIServingChat)
    handle, apply_template = OpenAIServingChat.handle_request, OpenAIServingChat._apply_jinja_template

    @functools.wraps(handle)
    async def handle_request(self: Any, request: Any, raw_request: Any) -> Any:
        _fold_developer(request)
        body = await raw_request.json() if raw_request is not None and request.tools else {}
        _sent_tools[id(request)] = _as_sent(request.tools, body.get("tools"))
        try:
            return await handle(self, request, raw_request)
        finally:
            _sent_tools.pop(id(request), None)

    @functools.wraps(apply_template)
    def apply_jinja_template(self: Any, request: Any, tools: Any, is_multimodal: bool) -> Any:
        return apply_template(self, request, _tools_to_render(request, tools), is_multimodal)

    OpenAIServingChat.handle_request = handle_request
    OpenAIServingChat._apply_jinja_template = apply_jinja_template
    _skip_cache(OpenAIServingChat)


def _check_launch() -> None:
    """In these set-ups another process renders, and the hook would do nothing without a word."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--config")
    parser.add_argument("--tokenizer-worker-num", type=int, default=1)
    given = parser.parse_known_args()[0]
    config = (yaml.safe_load(Path(given.config).read_bytes()) if given.config else None) or {}
    workers = max(given.tokenizer_worker_num, int(config.get("tokenizer-worker-num", 1)))
    rust = os.environ.get("SGLANG_RUST_SERVER", "").lower() in ("1", "true", "yes", "y")
    if rust or workers > 1:
        raise SystemExit("as_sent.py needs the Python front end, with one tokenizer worker")


if __name__ == "__main__":
    _check_launch()
    install()
    runpy.run_module("sglang.launch_server", run_name="__main__")
