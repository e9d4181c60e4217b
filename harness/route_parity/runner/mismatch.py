"""Telling a wrong `--family` from drift, before a whole matrix is sent to someone's server."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from route_parity.checks.prompt.prover import Prover
from route_parity.core.errors import ParityError
from route_parity.engines.base.route import PLAIN_REQUEST
from route_parity.models.family import from_manifest
from route_parity.models.template import Template, Tokenizer
from route_parity.runner.channel import Channel, Unopened
from route_parity.runner.session import Session


def _renders(template: Template, shown: str) -> bool:
    return template.on_the_day_of(shown).prompt(PLAIN_REQUEST) == shown


def _lookalikes(session: Session, template: Template, shown: str) -> list[str]:
    names = []
    for name, manifest in session.library.manifests.items():
        if any(token in shown for token in manifest.tokens.special):
            with suppress(ParityError):
                family = from_manifest(name, manifest, session.progress, own_model=False, code=False)
                if _renders(replace(template, tokenizer=Tokenizer(family)), shown):
                    names.append(name)
    return names


def check_template(session: Session, channels: Sequence[Channel | Unopened]) -> None:
    """Raises if the server's plain prompt is another template's, or has none of this one's markers."""
    opened = [each for each in channels if isinstance(each, Channel)]
    if not any(each.route.is_template for each in opened):
        return
    for channel in opened:
        site, shown = channel.route.site, channel.plain.text
        if channel.route.is_template or shown is None or not site.server.live:
            continue
        template = site.template.on_the_day_of(shown)
        if Prover(template, PLAIN_REQUEST).account(channel.plain, ids_too=False) is not None:
            continue
        ours = template.prompt(PLAIN_REQUEST)
        markers = [marker for marker in template.tokenizer.markers if marker in ours]
        lookalikes = _lookalikes(session, template, shown)
        if lookalikes or (markers and not any(marker in shown for marker in markers)):
            advice = f"It renders as {', '.join(lookalikes)} would." if lookalikes else ""
            raise ParityError(
                f"{site.server.endpoint.name} does not use the template of {site.family.name}: a plain request "
                f"became {shown[:200]!r}. {advice} Name the right one with --family or --model."
            )
