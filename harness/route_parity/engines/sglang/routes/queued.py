"""`queued`: a worker renders the template and posts the prompt to `/generate`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from route_parity.core import reading, wire
from route_parity.core.lookup import find, whole_number
from route_parity.core.reading import Outcome, Reading
from route_parity.core.wire import Body
from route_parity.engines.base.chat_route import spoken
from route_parity.engines.base.http_route import HttpRoute
from route_parity.engines.base.reference import worker_prompt
from route_parity.engines.base.server import Ask
from route_parity.system.endpoint import NoReplyError

_LOGPROB_TOKENS = 1000
_ONE_TOKEN = {"sampling_params": {"max_new_tokens": 1, "temperature": 0}}


class Queued(HttpRoute):
    is_template = True
    path = "/generate"
    _adds_special_tokens = False

    def asks(self) -> Sequence[Ask]:
        return [Ask(), Ask({"return_prompt_token_ids": True}), Ask({"return_logprob": True, "logprob_start_len": 0})]

    def open(self) -> Reading:
        with suppress(NoReplyError):
            one_letter = self.server.endpoint.post(self.path, {"text": "a", **_ONE_TOKEN}).json()
            self._adds_special_tokens = (whole_number(self.count([one_letter])) or 1) > 1
        return super().open()

    def _asking(self, body: Body) -> Body:
        """Input logprobs take a row of logits for each token, which on a long prompt is GBs of someone's GPU."""
        if self.server.live and "return_logprob" in self._ask.fields:
            ids = body.get("input_ids") or self.site.template.tokenizer.encode(body["text"])
            if len(ids) > _LOGPROB_TOKENS:
                return body
        return super()._asking(body)

    def count(self, events: list[Any]) -> Any:
        return find(events, ("meta_info", "prompt_tokens"))

    def body(self, request: str) -> Body | Reading:
        prompt = worker_prompt(self.site.template, request)
        if isinstance(prompt, Reading):
            return prompt
        reason = self.server.cannot_serve(wire.loads(request))
        return reading.unsupported(reason) if reason else self._input(prompt)

    def _input(self, prompt: str | list[str]) -> Body:
        if not self._adds_special_tokens:
            return {"text": prompt, **_ONE_TOKEN}
        # `/generate` would put a second BOS before the template's own.
        wanted = {"model": self.server.model, "prompt": prompt, "add_special_tokens": False}
        reply = self.server.endpoint.post("/v1/tokenize", wanted)
        if ids := find([reply.json()], ("tokens",)):
            return {"input_ids": ids, **_ONE_TOKEN}
        if reply.status == 404 and isinstance(prompt, str):
            return self._as_text(prompt)
        raise NoReplyError(f"{self.server.endpoint.name}/v1/tokenize gave {self.server.endpoint.complaint(reply)}")

    def _as_text(self, prompt: str) -> Body:
        added = self.site.template.tokenizer.bos if self._adds_special_tokens else None
        return {"text": prompt.removeprefix(added or ""), **_ONE_TOKEN}

    def replay(self, request: str) -> tuple[str, Body] | None:
        prompt = worker_prompt(self.site.template, request)
        return None if isinstance(prompt, Reading) else (self.path, self._as_text(prompt))

    @property
    def _in_one_call(self) -> bool:
        """Our own weightless engine takes all the prompts together."""
        return self.server.info.weightless is not None and not self.server.live

    @property
    def lanes(self) -> int:
        return 1 if self._in_one_call else super().lanes

    def read_all(self, requests: Sequence[str]) -> list[Reading]:
        if not self._in_one_call or len(requests) < 2:
            return super().read_all(requests)
        prompts = [worker_prompt(self.site.template, request) for request in requests]
        texts = [prompt for prompt in prompts if isinstance(prompt, str)]
        replies = None
        with suppress(NoReplyError):
            replies = self.post(self._input(texts)).json() if texts else []
        served = [self.served([each]) for each in replies] if isinstance(replies, list) else []
        if len(served) != len(texts) or any(each.outcome is not Outcome.SERVED for each in served):
            return super().read_all(requests)
        in_order = iter(served)
        return [prompt if isinstance(prompt, Reading) else next(in_order) for prompt in prompts]

    def answer(self, request: str, tokens: int) -> str | None:
        body = self.body(request)
        if isinstance(body, Reading):
            return None
        greedy = {"sampling_params": {"max_new_tokens": tokens, "temperature": 0}}
        tokens_too = {"return_logprob": True, "return_text_in_logprobs": True}
        reply = self.server.endpoint.post(self.path, body | greedy | tokens_too).json()
        generated = find([reply], ("meta_info", "output_token_logprobs"))
        stopped = find([reply], ("meta_info", "finish_reason", "type")) != "length"
        return spoken([find([each], (2,)) for each in generated], stopped=stopped) if generated else None
