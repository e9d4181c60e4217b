"""`queued`: a worker renders the template and posts the prompt to `/generate`."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from route_parity.core import reading, wire
from route_parity.core.lookup import find, token_ids, whole_number
from route_parity.core.reading import Outcome, Reading
from route_parity.core.wire import Body
from route_parity.engines.base.chat_route import spoken
from route_parity.engines.base.http_route import HttpRoute
from route_parity.engines.base.reference import worker_prompt
from route_parity.engines.base.route import PLAIN_REQUEST
from route_parity.engines.base.server import Ask
from route_parity.system.endpoint import NoReplyError

# They take a row of logits for each token: 1.4 GB of GPU memory for 1,000 tokens of a large vocabulary.
_INPUT_LOGPROBS = Ask({"return_logprob": True, "logprob_start_len": 0})
_LOGPROB_TOKENS = 1000
_ONE_TOKEN = {"sampling_params": {"max_new_tokens": 1, "temperature": 0}}


class Queued(HttpRoute):
    is_template = True
    path = "/generate"
    _adds_special_tokens = False
    _sends_ids = False

    def asks(self) -> Sequence[Ask]:
        return [Ask(), Ask({"return_prompt_token_ids": True})]

    def open(self) -> Reading:
        with suppress(NoReplyError):
            one_letter = self.server.endpoint.post(self.path, {"text": "a", **_ONE_TOKEN}).json()
            self._adds_special_tokens = (whole_number(self.count([one_letter])) or 1) > 1
        # `/generate` would put a second BOS before the template's own.
        self._sends_ids = self._adds_special_tokens
        plain = super().open()
        if plain.ids is None and self._tokenizes_alike(plain):
            # The ids that it is sent are the ids that it reads.
            self._sends_ids = True
            plain = self._shown_or(plain)
        if plain.ids is None and self.site.input_logprobs:
            self._ask = _INPUT_LOGPROBS
            plain = self._shown_or(plain)
        return plain

    def _shown_or(self, plain: Reading) -> Reading:
        """The plain request's reading in the way that is being tried. If that shows no ids either, it is given up."""
        again = self._plain()
        if again.ids is not None:
            return again
        self._ask, self._sends_ids = Ask(), self._adds_special_tokens
        return plain

    def _tokenizes_alike(self, plain: Reading) -> bool:
        """A gateway may answer with a tokenizer of its own, and ids of another vocabulary could crash the model."""
        with suppress(NoReplyError):
            encoded = self.server.encode([self.site.template.prompt(PLAIN_REQUEST)])
            return encoded is not None and len(encoded[0]) == plain.count
        return False

    def _asking(self, body: Body) -> Body:
        if self._ask is _INPUT_LOGPROBS:
            ids = body.get("input_ids") or self.site.template.tokenizer.encode(body["text"])
            if len(ids) > _LOGPROB_TOKENS:
                return body
        return super()._asking(body)

    def _read_body(self, body: Body) -> Reading:
        result = super()._read_body(body)
        if result.outcome is Outcome.SERVED and result.ids is None:
            return replace(result, ids=token_ids(body.get("input_ids")))
        return result

    def count(self, events: list[Any]) -> Any:
        return find(events, ("meta_info", "prompt_tokens"))

    def body(self, request: str) -> Body | Reading:
        prompt = worker_prompt(self.site.template, request)
        if isinstance(prompt, Reading):
            return prompt
        reason = self.server.cannot_serve(wire.loads(request))
        return reading.unsupported(reason) if reason else self._input(prompt)

    def _input(self, prompt: str | list[str]) -> Body:
        if not self._sends_ids:
            return {"text": prompt, **_ONE_TOKEN}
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
