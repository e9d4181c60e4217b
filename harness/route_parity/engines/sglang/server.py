"""A running SGLang, ours or someone's."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from route_parity.apis.responses import ResponsesApi
from route_parity.core.errors import EngineError
from route_parity.core.labels import as_version
from route_parity.core.lookup import find
from route_parity.engines.base.server import Ask, Server, ServerInfo, WeightlessInfo
from route_parity.engines.sglang import capabilities, readout
from route_parity.models.family import Family
from route_parity.system.endpoint import Endpoint


class SglangServer(Server):
    chat_asks: Sequence[Ask] = (
        Ask(),
        Ask(headers={"x-sglext-return-input-ids": "1"}),
        Ask({"return_input_ids_in_sglext": True}),
        Ask({"return_prompt_token_ids": True}, on_streams=False),
    )

    def prompt_ids(self, events: list[Any]) -> tuple[int, ...] | None:
        return readout.prompt_ids(events)

    def decode(self, ids: Sequence[int]) -> str:
        reply = self.endpoint.post("/v1/detokenize", {"model": self.model, "tokens": ids, "skip_special_tokens": False})
        text = find([reply.json()], ("text",))
        if not isinstance(text, str):
            raise EngineError(f"{self.endpoint.name}/v1/detokenize gave {self.endpoint.complaint(reply)}")
        return text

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
    version = as_version(str(info.get("version")))
    return ServerInfo(
        model=model or info.get("served_model_name") or info.get("model_path") or _only_model(endpoint),
        version=str(version) if version else None,
        model_path=info.get("tokenizer_path") or info.get("model_path"),
        revision=info.get("revision"),
        template_defaults=json.loads(defaults) if isinstance(defaults, str) else defaults,
        weightless=_weightless(info),
    )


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
