"""One running `sie-server`, for one profile."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

import psutil

from route_parity.engines.server import Server
from route_parity.engines.sglang.public_flags import hidden_texts
from route_parity.engines.sglang.weightless import CLOCK
from route_parity.engines.sie.catalog import Profile
from route_parity.engines.sie.children import ChildEngines, Children
from route_parity.models.family import Family
from route_parity.system.endpoint import Endpoint, Reply
from route_parity.system.process import LOOPBACK, Process, await_ready, listening, reserved_port, tail

T = TypeVar("T")
_START_SECONDS = 600


@dataclass(frozen=True)
class Overheard:
    """What SIE keeps from its client; see `guest/sie/tap.py`."""

    child: Reply | None
    exception: str | None


@dataclass(eq=False, kw_only=True)
class SieServer(Server):
    """As a `Server` it is the SGLang child, which the routes that are not SIE's own go straight to."""

    front: Server
    """SIE's HTTP API."""
    directory: Path
    timeout: float
    _turn: threading.Lock = field(default_factory=threading.Lock)

    @property
    def worker_socket(self) -> Path:
        return self.directory / "worker"

    def overhear(self, send: Callable[[], T]) -> tuple[T, Overheard]:
        """One request at a time, so that what is overheard belongs to it."""
        reply, exception = self.directory / "reply", self.directory / "exception"
        with self._turn:
            for file in (reply, exception):
                file.unlink(missing_ok=True)
            result = send()
            status, _, content = (_content(reply) or b"").partition(b"\n")
            child = Reply(int(status), content) if status else None
            return result, Overheard(child, (_content(exception) or b"").decode() or None)


def _content(file: Path) -> bytes | None:
    with suppress(FileNotFoundError):
        return file.read_bytes()
    return None


def _lay_out(directory: Path, profile: Profile, family: Family) -> None:
    (directory / "models").mkdir()
    shutil.copy(profile.file, directory / "models")
    # SIE only checks that a snapshot is not empty.
    for repo, revision in {str(profile.repo): profile.revision, **profile.drafts}.items():
        snapshot = directory / "hub" / f"models--{repo.replace('/', '--')}" / "snapshots" / (revision or "main")
        (snapshot / "placeholder").mkdir(parents=True)
    # transformers takes a folder before a repo of that name. SIE would run any code in it, unasked.
    model = directory / str(profile.repo)
    model.mkdir(parents=True)
    for file in family.folder.iterdir():
        if file.suffix != ".py" or family.trust_remote_code:
            (model / file.name).symlink_to(file)


@contextmanager
def serve(
    parent: Process, nursery: ChildEngines, profile: Profile, family: Family, release: str, timeout: float
) -> Iterator[SieServer]:
    name = f"SIE for {profile.id}"
    directory = Path(tempfile.mkdtemp(prefix="", dir=parent.scratch))
    _lay_out(directory, profile, family)
    with ExitStack() as stack:
        log = stack.enter_context((directory / "log").open("a+b"))
        port = stack.enter_context(reserved_port())
        children = stack.enter_context(Children(nursery, family, release, directory / "launch"))
        arguments = (
            f"--host {LOOPBACK} --port {port} --device cuda --models-dir models --local-cache hub "
            f"--no-hf-fallback --log-level warning --models {','.join(profile.siblings)} --preload {profile.id}"
        )
        # Enough for a second profile, so that SIE never evicts the first.
        devices = ",".join(f"cuda:{index}" for index in range(2 * profile.loadtime.tensor_parallel_size))
        env = {"SIE_IPC_SOCKET_PATH": "worker", "SIE_DEVICES": devices}
        pid = parent.ask({"directory": str(directory), "arguments": arguments.split(), "env": env, "clock": CLOCK})
        stack.callback(_end, pid)
        secrets = hidden_texts(profile.loadtime.extra_launch_args)

        def trouble() -> str | None:
            died = None if psutil.pid_exists(pid) else f"{name} died. The end of its log:\n{tail(log, secrets=secrets)}"
            return children.trouble() or died

        def log_end() -> str:
            return children.trouble() or tail(log, secrets=secrets)

        await_ready(name, lambda: listening(port), lambda: not trouble(), log_end, _START_SECONDS)
        # SIE listens even if it could not load the model.
        await_ready(name, lambda: bool(children.servers), lambda: not trouble(), log_end, min(timeout, 10))
        child = children.servers[0]
        endpoint = stack.enter_context(closing(Endpoint(f"http://{LOOPBACK}:{port}", timeout=timeout, retries=0)))
        child = replace(child, template_defaults=child.template_defaults | profile.template_kwargs, trouble=trouble)
        front = replace(child, endpoint=endpoint, model=profile.id)
        yield SieServer(**vars(child), front=front, directory=directory, timeout=timeout)


def _end(pid: int) -> None:
    # Before 0.10, SIE ignores SIGTERM.
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
