"""`renderers`: the ids that the `renderers` library gives a trainer."""

import json
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from packaging.version import InvalidVersion, Version

from route_parity.core import reading
from route_parity.core.errors import EngineError, ParityError
from route_parity.core.lookup import token_ids
from route_parity.core.progress import Progress
from route_parity.core.reading import Outcome, Reading
from route_parity.core.template_input import OWN_TEMPLATE, TemplateInput, brings_template, has_media
from route_parity.engines.base.route import PLAIN_REQUEST, Route, Site
from route_parity.engines.renderers import DEFAULT_VERSION
from route_parity.installs.environment import Environment, environment
from route_parity.models.pins import reference_versions
from route_parity.system.process import OFFLINE, QUIET, Process

_workers: dict[str, Process] = {}
_users = Counter[str]()
_workers_lock = threading.Lock()


def lock_file(version: str) -> Path:
    return Path(__file__).with_name("locks") / f"renderers-{version}.txt"


def requirements(version: str) -> list[str]:
    """It imports httpx without declaring it. With our transformers, it tokenizes as the reference does."""
    return [f"renderers=={version}", "httpx", f"transformers=={reference_versions()['transformers']}"]


def _environment(version: str, progress: Progress) -> Environment:
    try:
        Version(version)
    except InvalidVersion:
        raise ParityError(f"{version!r} is not a version of renderers, such as {DEFAULT_VERSION}") from None
    lock = lock_file(version)
    wanted = ["--no-deps", "-r", str(lock)] if lock.exists() else requirements(version)
    recipe = lock.read_text() if lock.exists() else " ".join(wanted)
    return environment(
        f"renderers-{version}", f"renderers {version}", recipe, lambda env: env.install(*wanted), progress
    )


@contextmanager
def _worker(version: str, progress: Progress) -> Iterator[Process]:
    """Routes that are open together share one process, since starting it costs more than its renderings."""
    python = _environment(version, progress).python
    with _workers_lock:
        if not _users[version]:
            command: list[str | Path] = [python, "-P", Path(__file__).with_name("guest") / "worker.py"]
            _workers[version] = Process(command, QUIET | OFFLINE, dialogue=True)
        _users[version] += 1
    try:
        yield _workers[version]
    finally:
        with _workers_lock:
            _users[version] -= 1
            if not _users[version]:
                _workers.pop(version).__exit__()


class Renderers(Route):
    """Messages and tools go to the library as they were sent, as a trainer would hand them over."""

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        family = site.family
        self._version = site.library_version or DEFAULT_VERSION
        self._name = f"renderers {self._version}"
        self._stack = ExitStack()
        self._template_words = set(re.findall(r"\w+", site.template.tokenizer.source.replace("\\n", " ")))
        self._setup = json.dumps(
            {
                "folder": str(family.folder),
                "model": family.model,
                "stand_in": family.stand_in,
                "trust_remote_code": family.trust_remote_code,
                "renderer": family.renderer,
                "options": dict(site.library_options),
            }
        )

    def open(self) -> Reading:
        family, server = self.site.family, self.site.server
        if server.live and family.stand_in != server.has_stand_in:
            raise ParityError(
                f"the renderers route needs the tokenizer of {server.endpoint.name}, and {family.name} has "
                "another: give the server's model with --model, or change --real-models"
            )
        self._process = self._stack.enter_context(_worker(self._version, self.site.progress))
        plain = self.read(PLAIN_REQUEST)
        if plain.outcome in (Outcome.FAILED, Outcome.REFUSED):
            raise EngineError(f"no plain request of {family.name} renders: {plain.message}")
        return plain

    def close(self) -> None:
        self._stack.close()

    def read(self, request: str) -> Reading:
        if brings_template(body := json.loads(request)):
            return reading.unsupported(OWN_TEMPLATE)
        try:
            template_input = TemplateInput.of(body, {})
        except ValueError as error:
            return reading.refused(str(error))
        if has_media(template_input.body):
            return reading.unsupported("the renderers route takes no image, audio or video")
        if template_input.continue_final_message:
            return reading.unsupported(f"{self._name} cannot continue a final message")
        # The library rejects variables that it does not know, where a template just does not look at them.
        variables = {name: value for name, value in template_input.variables.items() if name in self._template_words}
        question = {"setup": self._setup, "request": request, "variables": json.dumps(variables)}
        try:
            answer = self._process.ask(question | {"tools": template_input.tools is not None})
        except EngineError as error:
            return reading.failed(f"{self._name}: {error}")
        match answer:
            case {"unsupported": message}:
                return reading.unsupported(f"{self._name} has {message}")
            case {"misconfigured": message}:
                return reading.failed(f"{self._name} cannot make the renderer: {message}")
            case {"refused": message}:
                return reading.refused(message)
        ids = token_ids(answer["ids"])
        return Reading(ids=ids, count=len(ids)) if ids else reading.refused("the renderer gives no token ids")
