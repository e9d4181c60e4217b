"""One family on one release, before anything is started for it."""

from dataclasses import dataclass

from route_parity.checks.prompt.judge import Finding
from route_parity.core.cell import Cell
from route_parity.runner.session import Session


@dataclass(frozen=True)
class MatrixSlot:
    """Names the cells of one family on one release."""

    session: Session
    family: str
    release: str

    def release_of(self, route: int) -> str:
        return self.session.release_of(self.session.routes[route], self.release) or self.release

    def cell_id(self, case: str, route: int) -> str:
        names = self.session.names
        return f"{self.family}/{self.release_of(route)}/{case}" + (f"/{names[route]}" if len(names) > 2 else "")

    def cell(
        self,
        case: str,
        route: int,
        finding: Finding,
        counts: tuple[int | None, int | None] = (None, None),
        stand_in: bool = False,
    ) -> Cell:
        return Cell(
            self.cell_id(case, route),
            case,
            self.family,
            self.release_of(route),
            (self.session.names[0], self.session.names[route]),
            finding.verdict,
            counts,
            finding.causes,
            finding.signature,
            stand_in,
            finding.note,
            finding.proofs,
            finding.evidence,
        )


def columns_of(session: Session) -> list[MatrixSlot]:
    return [MatrixSlot(session, family, each) for family in session.families for each in session.releases_for(family)]
