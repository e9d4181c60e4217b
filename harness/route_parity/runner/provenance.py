"""What a report says of how its cells were made."""

import platform
from collections.abc import Mapping
from datetime import datetime
from importlib.metadata import version

from route_parity.core.report import BuildInfo, FamilyInfo, RunInfo
from route_parity.installs import shadowing
from route_parity.models.family import Family
from route_parity.models.pins import reference_versions
from route_parity.models.standin import TOKENIZER_MODEL
from route_parity.runner.invocation import differences
from route_parity.runner.matrix import MatrixSlot, OwnServer
from route_parity.runner.session import Session
from route_parity.runner.settings import Settings

STAND_IN = f"Token counts come from a stand-in tokenizer ({TOKENIZER_MODEL}); --real-models gives true ones."


def counts_by_stand_in(session: Session, family: Family) -> bool:
    """A live server counts with its own tokenizer."""
    return family.stand_in if session.launchers else any(server.has_stand_in for server in session.live)


def _family_info(session: Session, slot: MatrixSlot) -> FamilyInfo | None:
    """None for a family that was never loaded."""
    fingerprint = session.library.fingerprint(slot.family)
    if fingerprint is None:
        return None
    family = session.library.family(slot.family)
    stand_in = counts_by_stand_in(session, family)
    own = next((target.host for target in slot.targets if isinstance(target.host, OwnServer)), None)
    return FamilyInfo(
        family.model,
        fingerprint.template,
        fingerprint.tokenizer if stand_in or not family.stand_in else None,
        stand_in,
        own.engine.public_flags(own.launcher.flags(family)) if own else (),
        family.template_kwargs,
    )


def _versions(session: Session) -> dict[str, str]:
    tools = {"route-parity": version("route-parity"), **reference_versions()}
    libraries = {target.name: target.library_version for target in session.slots[0].targets if target.library_version}
    return {**tools, **libraries, "python": platform.python_version()}


def builds_of(session: Session) -> Mapping[str, BuildInfo]:
    return {label: install.info for launcher in session.launchers for label, install in launcher.installs().items()}


def edits_meanwhile(session: Session) -> list[str]:
    """An error for each build whose files changed while it ran."""
    return [
        f"The code of {label} was edited during the run, so its cells may be of the old code or the new. Run again."
        for launcher in session.launchers
        for label, install in launcher.installs().items()
        if install.was_edited()
    ]


def run_info(session: Session, settings: Settings, started: datetime) -> RunInfo:
    families = {slot.family: info for slot in session.slots if (info := _family_info(session, slot))}
    labels = [STAND_IN] if any(family.stand_in for family in families.values()) else []
    environments: dict[str, dict[str, str]] = {}
    for launcher in session.launchers:
        labels += launcher.labels
        environments |= launcher.environments()
    if session.launchers:
        labels += shadowing.notes()
    flags = differences(settings, Settings())
    return RunInfo(
        started=started.isoformat(timespec="seconds"),
        versions=_versions(session),
        engine=settings.engine if session.launchers else "live",
        routes=tuple(session.route_names),
        releases=tuple(dict.fromkeys(target.release for slot in session.slots for target in slot.targets[1:])),
        families=families,
        builds=dict(sorted(builds_of(session).items())),
        environments=dict(sorted(environments.items())),
        flags={name: value for name, value in flags.items() if name not in ("shard", "servers", "out", "previous")},
        evidence=settings.evidence,
        labels=tuple(labels),
    )
