"""Which families a run has."""

from collections.abc import Sequence
from pathlib import Path

from route_parity.core.errors import ParityError, unknown
from route_parity.core.secrets import hide_in_urls
from route_parity.engines.base.server import Server
from route_parity.models.family import model_name
from route_parity.models.library import ModelLibrary


def named_families(families: Sequence[str], models: Sequence[str], library: ModelLibrary) -> list[str]:
    """Empty if the user named none."""
    names: list[str] = []
    for name in families:
        if name == "all":
            names += library.manifests
        elif name in library.manifests:
            names.append(name)
        else:
            raise ParityError(unknown("family", name, [*library.manifests, "all"]))
    return list(dict.fromkeys([*names, *map(model_name, models)]))


def served_family(servers: Sequence[Server], library: ModelLibrary) -> str:
    """That of the model that these live servers say they have."""
    server = next((each for each in servers if each.info.model_path), servers[0])
    weightless, model = server.info.weightless, server.info.model_path or server.model
    if weightless and weightless.stand_in and weightless.family in library.manifests:
        return weightless.family
    advice = "name its template with --model or --family"
    if "://" in model:
        raise ParityError(f"{server.endpoint.name} loads its model from {hide_in_urls(model)}: {advice}")
    name = model_name(model)
    if weightless and Path(weightless.folder).is_dir():
        library.add_model(name, weightless.folder)
        return name
    if Path(model).is_absolute() and not Path(model).is_dir():
        raise ParityError(
            f"{server.endpoint.name} loads its model from {model}, which is not on this machine: {advice}"
        )
    library.add_model(name, f"{model}@{server.info.revision}" if server.info.revision else model)
    try:
        library.family(name)
    except ParityError as error:
        raise ParityError(f"{error} Or name the server's template with --model or --family.") from None
    return name
