"""A whole server that we started, and what it cannot serve as we start it, though a deployment could."""

import re
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from route_parity.core import wire
from route_parity.core.errors import EngineError
from route_parity.core.lookup import find, token_ids, whole_number
from route_parity.core.template_input import has_media
from route_parity.core.wire import Body
from route_parity.engines.base.server import ServerInfo
from route_parity.engines.sglang.server import SglangServer, describe
from route_parity.engines.sglang.whole.launch import Launch
from route_parity.engines.sglang.whole.tap import TappedEndpoint
from route_parity.models.template import Tokenizer
from route_parity.system.endpoint import Endpoint
from route_parity.system.process import Process

# A dying server prints so much of these that they would push the cause out of its log's tail.
NOISE = re.compile(
    r"^(\s*\^*|\s+\[--.*|nanobind: .*| - leaked .*| - \.\.\. skipped .*|See https://nanobind.*|.*(?i:py-?spy).*)$"
)


class WholeServer(SglangServer):
    shows_every_prompt = True

    def __init__(self, endpoint: TappedEndpoint, launch: Launch, process: Process, logs: Path | None) -> None:
        super().__init__(endpoint, replace(describe(endpoint), version=launch.install.build.release))
        self._tap, self._launch, self._process, self._logs = endpoint, launch, process, logs
        self.lanes = launch.lanes
        reply = endpoint.get("/server_info")
        capacity = whole_number(find([reply.json()], ("max_total_num_tokens",)))
        if capacity is None:
            raise EngineError(f"SGLang does not say how many tokens it holds (/server_info: HTTP {reply.status})")
        self._capacity = capacity

    def prompt_ids(self, events: list[Any]) -> tuple[int, ...] | None:
        return super().prompt_ids(events) or token_ids(self._tap.last_prompt())

    def trouble(self) -> str | None:
        if self._process.alive():
            return None
        log = self._process.log.of_failure(self._launch.name, self._logs, NOISE)
        return f"{self._launch.name} died. The end of its log:\n{log}"

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(self._launch.family)

    def cannot_serve(self, body: Body) -> str | None:
        launch = self._launch
        if has_media(body):
            full_size = not launch.on_cpu and launch.weights != "tiny"
            return None if full_size else "images, audio and video need --engine cuda and a model of full size"
        # A prompt may be longer than its request, and near the true limit only one route would refuse.
        request, most = wire.dumps(body), self._capacity // 2
        if len(request.encode()) > most and len(self._tokenizer.encode(request)) > most:
            return (
                f"the request has more than {most:,} tokens, which is half of this server's cache: "
                f"raise that with --server-arg='--max-total-tokens {2 * self._capacity}'"
            )
        return None


class DecliningServer(SglangServer):
    """In place of a server that said, as it started, that it does not serve this model."""

    def __init__(self, endpoint: Endpoint, model: str, reason: str) -> None:
        super().__init__(endpoint, ServerInfo(model))
        self._reason = reason

    def cannot_serve(self, body: Body) -> str:
        return self._reason
