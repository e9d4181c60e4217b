"""One running `sie-server`, for one profile."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from route_parity.engines.base.engine import LaunchOptions
from route_parity.engines.base.server import Ask, Server, ServerInfo
from route_parity.engines.sglang.public_flags import hidden_texts
from route_parity.engines.sglang.server import SglangServer
from route_parity.engines.sglang.weightless import CLOCK
from route_parity.engines.sie.catalog import Profile
from route_parity.engines.sie.children import ChildEngines, Children
from route_parity.engines.sie.fronts import HttpFront, Tap, WorkerFront
from route_parity.installs.builds import Build
from route_parity.models.family import Family
from route_parity.system.endpoint import Endpoint
from route_parity.system.forks import Fork
from route_parity.system.process import LOOPBACK, Process, await_ready, listening, reserved_port

_START_SECONDS = 600


class _Part(SglangServer):
    """One way into a running SIE. It is in trouble if any of SIE's processes is."""

    def __init__(self, endpoint: Endpoint, info: ServerInfo, trouble: Callable[[], str | None]) -> None:
        super().__init__(endpoint, info)
        self._trouble = trouble

    def trouble(self) -> str | None:
        return self._trouble()


class _Front(_Part):
    chat_asks = (Ask(),)
    is_typical = False


@dataclass(frozen=True)
class RunningSie:
    http: Server
    worker: Server
    child: Server
    """The routes that are not SIE's own go straight to it."""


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


def _order(profile: Profile, port: int) -> dict[str, object]:
    arguments = (
        f"--host {LOOPBACK} --port {port} --device cuda --models-dir models --local-cache hub "
        f"--no-hf-fallback --log-level warning --models {','.join(profile.siblings)} --preload {profile.id}"
    )
    # Enough for a second profile, so that SIE never evicts the first.
    devices = ",".join(f"cuda:{index}" for index in range(2 * profile.loadtime.tensor_parallel_size))
    env = {"SIE_IPC_SOCKET_PATH": "worker", "SIE_DEVICES": devices}
    return {"arguments": arguments.split(), "env": env, "clock": CLOCK}


@contextmanager
def running_sie(
    parent: Process, engines: ChildEngines, profile: Profile, family: Family, build: Build, options: LaunchOptions
) -> Iterator[RunningSie]:
    timeout = options.timeout
    directory = Path(tempfile.mkdtemp(prefix="", dir=parent.scratch))
    _lay_out(directory, profile, family)
    with ExitStack() as stack:
        port = stack.enter_context(reserved_port())
        children = stack.enter_context(Children(engines, family, build, directory / "launch"))
        secrets = hidden_texts(profile.loadtime.extra_launch_args)
        fork = stack.enter_context(
            Fork(f"SIE for {profile.id}", parent, directory, _order(profile, port), secrets, options.logs)
        )

        def trouble() -> str | None:
            return children.trouble() or fork.trouble()

        def log_end() -> str:
            return children.trouble() or fork.failure_log()

        await_ready(fork.name, lambda: listening(port), lambda: not trouble(), log_end, _START_SECONDS)
        # SIE listens even if it could not load the model.
        await_ready(fork.name, lambda: bool(children.servers), lambda: not trouble(), log_end, min(timeout, 10))
        child, url, tap = children.servers[0], f"http://{LOOPBACK}:{port}", Tap(directory)
        info = replace(child.info, template_defaults={**child.info.template_defaults, **profile.template_kwargs})
        http = stack.enter_context(closing(HttpFront(url, tap, timeout, trouble)))
        worker = stack.enter_context(closing(WorkerFront(url, tap, timeout, directory / "worker", profile.id)))
        as_sie = replace(info, model=profile.id)
        yield RunningSie(
            _Front(http, as_sie, trouble), _Front(worker, as_sie, trouble), _Part(child.endpoint, info, trouble)
        )
