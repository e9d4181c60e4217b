"""Which turns' replayed reasoning reaches the model."""

from route_parity.runner.rig import Rig


class RetentionGate:
    def __init__(self, policy: str | None) -> None:
        self.breaches: list[str] = []
        self.errors: list[str] = []

    def inspect(self, rig: Rig) -> None: ...
