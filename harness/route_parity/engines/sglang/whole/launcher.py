"""Starts whole servers for a family and a build, waits for them, and ends them."""

import shutil
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from route_parity.core.errors import EngineError, ParityError
from route_parity.core.progress import Progress
from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.base.server import Server
from route_parity.engines.sglang.launcher import SglangLauncher
from route_parity.engines.sglang.public_flags import hidden_texts
from route_parity.engines.sglang.whole import cpu, cuda, host, tiny
from route_parity.engines.sglang.whole.capacity import Capacity
from route_parity.engines.sglang.whole.gpus import chosen_gpus
from route_parity.engines.sglang.whole.launch import Launch, Weights
from route_parity.engines.sglang.whole.ranks import ranks_of
from route_parity.engines.sglang.whole.server import NOISE, DecliningServer, WholeServer
from route_parity.engines.sglang.whole.tap import TappedEndpoint
from route_parity.installs.builds import Build
from route_parity.installs.names import BuildName
from route_parity.installs.needs import Needs
from route_parity.models import hub
from route_parity.models.family import Family
from route_parity.system.endpoint import Endpoint, NoReplyError
from route_parity.system.process import LOOPBACK, Process, await_ready, listening, new_scratch, reserved_port

_NOTICE_SECONDS = 30
_NO_RUST_PIPELINE = "RuntimeError: SGLANG_RUST_SERVER=1: no Rust MM pipeline"
_LABELS = {
    "tiny": "Families ran a tiny random model under their architecture's name, behind SGLang's real scheduler.",
    "dummy": "Models ran with random weights.",
}


class Whole(SglangLauncher):
    def __init__(self, options: LaunchOptions, progress: Progress) -> None:
        super().__init__(options, progress)
        assert options.whole
        self._whole = options.whole
        self._gpus = chosen_gpus(self._whole.gpus) if self._whole.device == "cuda" else []
        self._capacity = Capacity(self._gpus)
        self._capacity.check(self._ranks(self.user_flags))
        self._labelling = threading.Lock()
        self._running: set[Process] = set()
        self._closed = False

    def needs(self) -> Needs:
        return cpu.CpuNeeds() if self._whole.device == "cpu" else cuda.CudaNeeds()

    def _ranks(self, flags: Sequence[str]) -> int:
        # SGLang's config file may ask for any number of GPUs.
        if self._gpus and "--config" in flags:
            return len(self._gpus)
        return ranks_of(flags, self._whole.tp).count

    def check_host(self, builds: Collection[BuildName]) -> None:
        if self._gpus:
            host.check_host(builds, self.progress)

    def servers_at_once(self, *, named_models: bool) -> int:
        all_tiny = not named_models and self._whole.weights != "real"
        return self._capacity.servers(self._ranks(self.user_flags), tiny=all_tiny)

    def servers_for(self, kinds: Collection[str]) -> int:
        return len({kind == "rust" for kind in kinds})

    def check_generates(self, *, only_named_models: bool) -> None:
        if self._whole.weights == "dummy" or not (self._whole.weights or only_named_models):
            raise ParityError("--generate needs a model's real weights: give --model, or --weights real")

    def close(self) -> None:
        self._closed = True
        for server in list(self._running):
            server.stop()

    @contextmanager
    def serve(self, family: Family, build: Build, kinds: Collection[str]) -> Iterator[Mapping[str, Server]]:
        """The Rust front end needs a server of its own."""
        with ExitStack() as stack:
            wanted = dict.fromkeys(kind == "rust" for kind in kinds)
            servers = {rust: stack.enter_context(self._start(family, build, rust)) for rust in wanted}
            yield {kind: servers[kind == "rust"] for kind in kinds}

    def _weights(self, family: Family) -> Weights:
        if family.is_named_model:
            return self._whole.weights or "real"
        return "real" if self._whole.weights == "real" else "tiny"

    def _as_loaded(self, family: Family, weights: Weights, scratch: Path) -> Family:
        if weights == "tiny":
            return tiny.tiny_family(family, scratch / "tiny")
        if weights == "dummy" or Path(family.model).is_absolute():
            return family
        # The folder of a download is named for its commit.
        pinned = f"{family.model}@{family.folder.name}"
        return replace(family, folder=hub.download(pinned, self.progress, weights=True))

    @contextmanager
    def _start(self, family: Family, build: Build, rust: bool) -> Iterator[Server]:
        install, weights, flags = self.install(build), self._weights(family), self.flags(family)
        with ExitStack() as stack:
            scratch = new_scratch()
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            loaded = self._as_loaded(family, weights, scratch)
            gpus = stack.enter_context(self._capacity.gpus_for(self._ranks(flags), tiny=weights == "tiny"))
            launch = Launch(self._whole, install, loaded, flags, weights, scratch, rust, self.options.as_sent, gpus)
            port = stack.enter_context(reserved_port())
            notes = stack.enter_context(launch.prompts.open("a+b", buffering=0))
            process = Process(launch.command(port), launch.variables(), scratch=scratch, secrets=hidden_texts(flags))
            stack.enter_context(process)
            self._running.add(process)
            stack.callback(self._running.discard, process)
            if self._closed:
                raise EngineError("the run has ended")
            endpoint = TappedEndpoint(
                _url(port), notes, overlap=launch.lanes > 1, timeout=self.options.timeout, alive=process.alive
            )
            stack.callback(endpoint.close)
            if reason := self._await(launch.name, process, port):
                yield DecliningServer(endpoint, family.model, reason)
                return
            if weights in _LABELS:
                with self._labelling:
                    self.labels = tuple(sorted({*self.labels, _LABELS[weights]}))
            yield WholeServer(endpoint, launch, process, self.options.logs)

    def _await(self, name: str, process: Process, port: int) -> str | None:
        """Until it has generated, which may compile kernels for minutes. Or until it says why it never will."""
        seconds, started, notices = self._whole.start_timeout, time.monotonic(), 0
        first = {"input_ids": [1, 2, 3], "sampling_params": {"max_new_tokens": 2, "temperature": 0}}

        def ready() -> bool:
            nonlocal notices
            waited = time.monotonic() - started
            if waited > _NOTICE_SECONDS * (notices + 1):
                notices = int(waited // _NOTICE_SECONDS)
                doing = process.log.tail(NOISE).rpartition("\n")[2][:120]
                self.progress.notice(f"{name} is still starting after {waited:.0f} s: {doing}")
            if not listening(port):
                return False
            endpoint = Endpoint(_url(port), timeout=max(seconds - waited, 1), retries=0)
            with closing(endpoint), suppress(NoReplyError):
                return endpoint.post("/generate", first).status == 200
            return False

        def log() -> str:
            # A server that we ended, or that declines its model, has not failed.
            failed = not self._closed and _NO_RUST_PIPELINE not in process.log.end()
            return process.log.of_failure(name, self.options.logs if failed else None, NOISE)

        try:
            with self.progress.step(f"Starting {name}"):
                await_ready(name, ready, process.alive, log, seconds)
        except EngineError:
            if _NO_RUST_PIPELINE not in process.log.end():
                raise
            return "this release's Rust front end does not serve this multimodal model"
        return None


def _url(port: int) -> str:
    return f"http://{LOOPBACK}:{port}"
