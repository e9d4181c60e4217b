"""What starts an engine's servers during one run."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager

from route_parity.core.errors import ParityError
from route_parity.engines.base.server import Server
from route_parity.installs.builds import Build
from route_parity.installs.install import Install
from route_parity.installs.names import BuildName
from route_parity.models.family import Family
from route_parity.models.manifest import Manifest

NEEDS_A_MODEL = "--generate needs a model: use --engine cpu, --engine cuda or a live server"


class Launcher(ABC):
    """Its methods are called from several threads."""

    labels: tuple[str, ...] = ()
    """One sentence for each thing in it that stands in for the real one."""
    private_labels: tuple[str, ...] = ()
    """Those of its labels that may name things of the user's."""

    @abstractmethod
    def serve(
        self, family: Family, build: Build, kinds: Collection[str]
    ) -> AbstractContextManager[Mapping[str, Server]]:
        """A ready server for each kind of route. All are gone when the block ends. Raises EngineError."""

    def serve_alone(self, family: Family, build: Build, port: int) -> AbstractContextManager[Server]:
        """For other clients than ours, so the family's template kwargs become the server's defaults."""
        raise ParityError("only a weightless server can be left running")

    @abstractmethod
    def flags(self, family: Family) -> tuple[str, ...]:
        """The family's and the user's, with their real values."""

    @abstractmethod
    def installs(self) -> Mapping[str, Install]:
        """Those that were used, by label."""

    @abstractmethod
    def environments(self) -> Mapping[str, dict[str, str]]:
        """For each environment that was used, the versions that bear on a prompt."""

    def catalog(self, manifests: Mapping[str, Manifest]) -> dict[str, Manifest]:
        """Its own families, which replace the default ones."""
        return {}

    def usual_build(self, family: str) -> Build | None:
        """The build that it runs this family on, which replaces the default ones."""
        return None

    def lacks(self, family: Family, build: Build) -> str | None:
        """Why it cannot serve this family on this build."""
        return None

    def check_host(self, builds: Collection[BuildName]) -> None:  # noqa: B027
        """Raises if this machine lacks what these builds need. Nothing has been downloaded yet."""

    def servers_at_once(self, *, named_models: bool) -> int | None:
        """How many of its servers this machine can hold, if that is few. `named_models`: the run has a `--model`."""
        return None

    def servers_for(self, kinds: Collection[str]) -> int:
        """How many servers `serve` starts for these routes."""
        return 1

    def check_generates(self, *, only_named_models: bool) -> None:
        """Raises unless its servers' output will mean something."""
        raise ParityError(NEEDS_A_MODEL)

    def prepare(self, build: Build) -> None:  # noqa: B027
        """Begin what `serve` will need for this build, so that it overlaps other work."""

    def close(self) -> None: ...  # noqa: B027
