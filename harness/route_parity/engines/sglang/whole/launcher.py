"""Starts one whole server for a family and a release, waits for it, and ends it."""

import re
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import Progress
from route_parity.engines.server import Engine, Server, describe
from route_parity.engines.sglang import frontend
from route_parity.engines.sglang.public_flags import hidden_texts
from route_parity.engines.sglang.whole import cpu, cuda, tiny
from route_parity.engines.sglang.whole.launch import Launch, Weights
from route_parity.engines.sglang.whole.leftovers import unlink_shared_memory
from route_parity.engines.sglang.whole.limits import limits
from route_parity.engines.sglang.whole.tap import TappedEndpoint
from route_parity.installs.environment import Environment
from route_parity.models import hub
from route_parity.models.family import Family, model_name
from route_parity.runner.route_specs import parse_routes
from route_parity.runner.settings import Settings
from route_parity.system.endpoint import Endpoint, NoReplyError
from route_parity.system.process import LOOPBACK, Process, await_ready, listening, new_scratch, reserved_port

_NOTICE_SECONDS = 30
_NO_RUST_PIPELINE = "RuntimeError: SGLANG_RUST_SERVER=1: no Rust MM pipeline"
# A dying server prints so much of these that they would push the cause out of its log's tail.
_NOISE = re.compile(
    r"^(\s*\^*|\s+\[--.*|nanobind: .*| - leaked .*| - \.\.\. skipped .*|See https://nanobind.*|.*(?i:py-?spy).*)$"
)
_LABELS = {
    "tiny": "Families ran a tiny random model under their architecture's name, behind SGLang's real scheduler.",
    "dummy": "Models ran with random weights.",
}


def _check(settings: Settings) -> None:
    if settings.engine == "cuda":
        cuda.check_gpus(settings.gpus, settings.tp)
    elif settings.gpus or settings.tp:
        raise ParityError("--gpus and --tp need --engine cuda")
    only_models = settings.models and not settings.families
    if settings.generate and (settings.weights or ("real" if only_models else "dummy")) == "dummy":
        raise ParityError("--generate needs a model's real weights: give --model, or --weights real")
    if settings.fix and any(spec.kind == "rust" and not spec.url for spec in parse_routes(settings.routes)):
        raise ParityError("--fix as-sent changes the Python front end, which the rust route does not use")


class Whole(Engine):
    one_at_a_time = True

    def __init__(self, settings: Settings, progress: Progress) -> None:
        _check(settings)
        self._settings, self._progress = settings, progress
        self._installed: dict[str, Environment] = {}
        self._running: set[Process] = set()
        self._closed = False

    def environments(self) -> dict[str, dict[str, str]]:
        return {release: env.versions([*frontend.PROMPT_PACKAGES, "torch"]) for release, env in self._installed.items()}

    def close(self) -> None:
        self._closed = True
        for server in list(self._running):
            server.stop()

    def _environment(self, release: str) -> Environment:
        if release not in self._installed:
            install = cpu.cpu_environment if self._settings.engine == "cpu" else cuda.cuda_environment
            self._installed[release] = install(release, self._progress)
        return self._installed[release]

    def _weights(self, family: Family) -> Weights:
        if family.name in map(model_name, self._settings.models):
            return self._settings.weights or "real"
        return "real" if self._settings.weights == "real" else "tiny"

    def _with_weights(self, family: Family) -> Family:
        if Path(family.model).is_absolute():
            return family
        # The folder of a download is named for its commit.
        pinned = f"{family.model}@{family.folder.name}"
        return replace(family, folder=hub.download(pinned, self._progress, weights=True))

    @contextmanager
    def serve(self, family: Family, release: str, *, rust: bool = False) -> Iterator[Server]:
        name = f"SGLang {release}{' with the Rust front end' * rust} for {family.name}"
        env, weights = self._environment(release), self._weights(family)
        loaded = self._with_weights(family) if weights == "real" else family
        with ExitStack() as stack:
            scratch = new_scratch()
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            loaded = tiny.tiny_family(family, scratch / "tiny") if weights == "tiny" else loaded
            launch = Launch(self._settings, loaded, release, weights, rust, scratch)
            port = stack.enter_context(reserved_port())
            notes = stack.enter_context(launch.prompts.open("a+b", buffering=0))
            command, variables = launch.command(env.python, port), launch.variables(env.python)
            secrets = hidden_texts(family.server_args)
            process = stack.enter_context(Process(command, variables, scratch=scratch, secrets=secrets))
            self._running.add(process)
            stack.callback(self._running.discard, process)
            if self._closed:
                raise EngineError("the run has ended")
            endpoint = TappedEndpoint(_url(port), notes, timeout=self._settings.timeout, alive=process.alive)
            stack.callback(endpoint.close)
            if refusal := self._await(name, process, port):
                yield Server(endpoint, family.model, release, cannot_serve=lambda body: refusal)
                return
            server = describe(endpoint)
            server.release, server.logged_ids = release, endpoint.prompt_ids
            server.cannot_serve = limits(launch, endpoint)
            server.trouble = lambda: (
                None if process.alive() else f"{name} died. The end of its log:\n{process.log_tail(_NOISE)}"
            )
            self.labels = tuple(sorted({*self.labels, *filter(None, [_LABELS.get(weights)])}))
            yield server

    def _await(self, name: str, process: Process, port: int) -> str | None:
        """Until it has generated, which may compile kernels for minutes. Or until it says why it never will."""
        seconds, started, notices = self._settings.start_timeout, time.monotonic(), 0
        first = {"input_ids": [1, 2, 3], "sampling_params": {"max_new_tokens": 2, "temperature": 0}}

        def ready() -> bool:
            nonlocal notices
            waited = time.monotonic() - started
            if waited > _NOTICE_SECONDS * (notices + 1):
                notices = int(waited // _NOTICE_SECONDS)
                doing = process.log_tail(_NOISE).rpartition("\n")[2][:120]
                self._progress.notice(f"{name} is still starting after {waited:.0f} s: {doing}")
            if not listening(port):
                return False
            endpoint = Endpoint(_url(port), timeout=max(seconds - waited, 1), retries=0)
            with closing(endpoint), suppress(NoReplyError):
                return endpoint.post("/generate", first).status == 200
            return False

        try:
            with self._progress.step(f"Starting {name}"):
                await_ready(name, ready, process.alive, lambda: process.log_tail(_NOISE), seconds)
        except EngineError:
            if _NO_RUST_PIPELINE not in process.output():
                raise
            return "this release's Rust front end does not serve this multimodal model"
        unlink_shared_memory(process.scratch)
        return None


def _url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"
