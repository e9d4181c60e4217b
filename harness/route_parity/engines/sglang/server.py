"""A running SGLang, ours or someone's."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from route_parity.apis.responses import ResponsesApi
from route_parity.core.errors import EngineError
from route_parity.core.labels import as_version
from route_parity.core.lookup import find, token_ids, whole_number
from route_parity.engines.base.server import Ask, Server, ServerInfo, WeightlessInfo
from route_parity.engines.sglang import capabilities, readout
from route_parity.engines.sglang.flags import with_template_defaults
from route_parity.models.family import Family
from route_parity.system.endpoint import Endpoint


class SglangServer(Server):
    chat_asks: Sequence[Ask] = (
        Ask(),
        Ask(headers={"x-sglext-return-input-ids": "1"}),
        Ask({"return_input_ids_in_sglext": True}),
        Ask({"return_prompt_token_ids": True}, on_streams=False),
    )

    # Older releases know only the second on /generate.
    salt_fields = ("cache_salt", "extra_key")

    def prompt_ids(self, events: list[Any]) -> tuple[int, ...] | None:
        return readout.prompt_ids(events)

    def decode(self, ids: Sequence[int]) -> str:
        reply = self.endpoint.post("/v1/detokenize", {"model": self.model, "tokens": ids, "skip_special_tokens": False})
        text = find([reply.json()], ("text",))
        if not isinstance(text, str):
            raise EngineError(f"{self.endpoint.name}/v1/detokenize gave {self.endpoint.complaint(reply)}")
        return text

    def encode(self, texts: Sequence[str]) -> list[tuple[int, ...]] | None:
        wanted = {"model": self.model, "prompt": list(texts), "add_special_tokens": False}
        listed = find([self.endpoint.post("/v1/tokenize", wanted).json()], ("tokens",))
        encoded = list(filter(None, map(token_ids, listed))) if isinstance(listed, list) else []
        return encoded if len(encoded) == len(texts) else None

    def cached_tokens(self, ids: Sequence[int], salt: Mapping[str, str]) -> int | None:
        # A prompt's last token is always computed, so one is added.
        body = {"input_ids": [*ids, ids[-1]], "sampling_params": {"max_new_tokens": 1, "temperature": 0}, **salt}
        return whole_number(find([self.endpoint.post("/generate", body).json()], ("meta_info", "cached_tokens")))

    def continuation(self, ids: Sequence[int], tokens: int) -> str | None:
        greedy = {"max_new_tokens": tokens, "temperature": 0, "skip_special_tokens": False}
        reply = self.endpoint.post("/generate", {"input_ids": ids, "sampling_params": greedy})
        text = find([reply.json()], ("text",))
        return text if isinstance(text, str) else None

    def lacks_api(self, path: str, family: Family) -> str | None:
        if path != ResponsesApi.path:
            return None
        no_vocabulary = self.info.weightless or (family.stand_in and not self.live)
        if family.config.get("model_type") == "gpt_oss" and no_vocabulary:
            return f"{path} renders gpt-oss with openai-harmony, which needs a whole server and the real model"
        if family.multimodal and capabilities.older(self.info.version, capabilities.READS_ITEMS):
            return f"{path} fails on multimodal models before SGLang {capabilities.READS_ITEMS}"
        return None

    def lacks_feature(self, path: str, feature: str) -> str | None:
        return capabilities.lacks_feature(path, feature, self.info.version)


def describe(endpoint: Endpoint, model: str | None = None) -> ServerInfo:
    """Ask a server what it is. Its answer holds its API keys too, so only named fields are kept."""
    reply = endpoint.get("/server_info")
    if reply.status == 404:
        reply = endpoint.get("/get_server_info")
    info = reply.json() if reply.status == 200 else None
    info = info if isinstance(info, dict) else {}
    defaults = info.get("default_chat_template_kwargs") or {}
    defaults = json.loads(defaults) if isinstance(defaults, str) else defaults
    version = as_version(str(info.get("version")))
    return ServerInfo(
        model=model or info.get("served_model_name") or info.get("model_path") or _only_model(endpoint),
        version=str(version) if version else None,
        model_path=info.get("tokenizer_path") or info.get("model_path"),
        revision=info.get("revision"),
        template_defaults=defaults,
        weightless=_weightless(info),
        prompt_flags=_prompt_flags(info, defaults),
    )


def _prompt_flags(info: dict[str, Any], defaults: dict[str, Any]) -> tuple[str, ...]:
    flags = []
    for name in ("tool_call_parser", "reasoning_parser"):
        if isinstance(parser := info.get(name), str) and re.fullmatch(r"\w[\w.-]*", parser):
            flags += [f"--{name.replace('_', '-')}", parser]
    return with_template_defaults(flags, defaults)


def _weightless(info: dict[str, Any]) -> WeightlessInfo | None:
    said = find([info], ("internal_states", 0, "route_parity"))
    return msgspec.convert(said, WeightlessInfo) if said else None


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
