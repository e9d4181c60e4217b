"""What a bug report may say of a run: no file name, local path, URL or template kwarg of the user's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from route_parity.checks.prompt.neutral import private_values
from route_parity.core.cell import Cell
from route_parity.core.labels import is_name
from route_parity.core.report import FamilyInfo, RunInfo
from route_parity.core.secrets import HIDDEN, hide_unless_harmless, is_harmless, map_strings
from route_parity.engines import registry
from route_parity.models.manifest import load_manifests
from route_parity.requests.catalog import load_cases
from route_parity.runner.open_routes import OpenRoutes
from route_parity.runner.session import Session
from route_parity.system.cache import sha256
from route_parity.system.places import BUILTIN_CASES

NEUTRAL_MODEL = "model"
_OWN_FAMILY = "custom"
# Their values are ours to offer, not the user's to make up.
_SHARED_FLAGS = ("engine", "fix", "weights", "tp", "real_models", "trust_remote_code", "generate", "evidence")
_URL_OR_PATH = re.compile(r"""(?:\w+://|(?<![\w/<.-])/(?!v1/)[\w.-]+/)[^\s'"]*[\w/]""")


@dataclass(frozen=True)
class Shared:
    cell: Cell
    run: RunInfo
    private: dict[str, str]
    """Texts that the drift or the script may still need, each with what it is."""


def built_in_models() -> set[str]:
    return {manifest.model.partition("@")[0] for manifest in load_manifests().values()}


def _case_name(cell: Cell) -> str:
    assert cell.evidence
    if any(case.id == cell.case for case in load_cases([BUILTIN_CASES])):
        return cell.case
    # The hash keeps one request's folder from replacing another's.
    return f"request-{sha256(cell.evidence.request + str(cell.signature))[:8]}"


def _family_name(name: str, family: FamilyInfo) -> str:
    is_repos_name = family.model.partition("/")[2] == name.partition(":")[0] and not family.model.startswith("/")
    return name if is_repos_name or name in load_manifests() else _OWN_FAMILY


def _family(family: FamilyInfo) -> FamilyInfo:
    """The shrunk request has those template kwargs that the drift needs."""
    model = HIDDEN if family.model.startswith("/") else family.model
    return replace(
        family,
        model=model,
        server_args=registry.DEFAULT.public_flags(family.server_args, names=False),
        template_kwargs={},
    )


def _flags(flags: dict[str, Any]) -> dict[str, Any]:
    shared = {name: value for name, value in flags.items() if name in _SHARED_FLAGS}
    if options := flags.get("renderer_options"):
        # `name` is one of the library's own renderers.
        shared["renderer_options"] = {
            key: value if key == "name" else map_strings(hide_unless_harmless, value) for key, value in options.items()
        }
    return shared


def _without_urls(text: str, session: Session) -> str:
    numbered = {server.endpoint.name: f"server-{n}" for n, server in enumerate(session.live, start=1)}
    # The longest first, since one URL may be the start of another.
    for url in sorted(numbered, key=len, reverse=True):
        text = text.replace(url, numbered[url])
    return text


def _private(routes: OpenRoutes, cell: Cell, family: FamilyInfo) -> Iterator[tuple[str, str]]:
    assert cell.evidence
    servers, public_models = routes.servers, built_in_models()
    for message in filter(None, [cell.note, *cell.evidence.refusals]):
        for found in _URL_OR_PATH.findall(message):
            yield found, "a URL or a path in a server's message"
    for server in servers:
        for value in private_values(list(server.info.template_defaults.values())):
            if not is_harmless(str(value)):
                yield str(value), "a default template kwarg of the server"
        if server.model not in (*public_models, NEUTRAL_MODEL):
            yield server.model, "the served model's name"
    for target in routes.slot.targets:
        if is_name(target.release):
            yield target.release, "the label of your build"
    if family.model not in public_models:
        yield family.model, "the model's name"


def shared(session: Session, routes: OpenRoutes, cell: Cell, run: RunInfo) -> Shared:
    """`cell` is the shrunk one."""
    assert cell.evidence
    family = run.families[cell.family]
    private_labels = [label for launcher in session.launchers for label in launcher.private_labels]
    name, case = _family_name(cell.family, family), _case_name(cell)
    reference, other = (_without_urls(route, session) for route in cell.routes)
    first, second = (refusal and _without_urls(refusal, session) for refusal in cell.evidence.refusals)
    cell = replace(
        cell,
        id=f"{name}/{cell.release}/{case}" + (f"/{other}" if len(run.routes) > 2 else ""),
        case=case,
        family=name,
        routes=(reference, other),
        note=_without_urls(cell.note, session),
        evidence=replace(cell.evidence, refusals=(first, second)),
    )
    run = replace(
        run,
        routes=(reference, other),
        families={name: _family(family)},
        flags=_flags(run.flags),
        labels=tuple(each for each in run.labels if each not in private_labels),
    )
    return Shared(cell, run, dict(_private(routes, cell, family)))


def has_own_template(session: Session, family: str) -> bool:
    """Whether its prompts may hold words that the user wrote into a template."""
    manifest = session.library.manifests.get(family)
    return manifest is None or manifest.template.file is not None
