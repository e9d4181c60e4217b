"""From a case's readings to its cells."""

import json
from collections.abc import Sequence

from msgspec.structs import replace

from route_parity.checks.prompt.answers import compare_answers
from route_parity.checks.prompt.judge import Judge, agree, cache_note
from route_parity.checks.prompt.outputs import Given, outputs_of
from route_parity.core.case import Case
from route_parity.core.cell import Cell, Verdict
from route_parity.core.keys import request_key
from route_parity.core.reading import Outcome
from route_parity.engines.base.server import Server
from route_parity.models.template import Template
from route_parity.runner.channel import Channel
from route_parity.runner.open_routes import OpenRoutes, Pair


def _withheld_note(server: Server, case: Case) -> str:
    names = server.withheld(json.loads(case.request)) if server.runs_a_model else []
    return f"It was sent without {', '.join(names)}, which no prompt depends on." if names else ""


class CaseJudge:
    """For one case on one family. Builds that share it share their renderings."""

    def __init__(self, case: Case, generate: int | None) -> None:
        """On drift, `generate` tokens of both routes' output are compared too."""
        self._case, self._generate = case, generate
        self._key = request_key(case.request, case.after)
        self._judges: dict[Template, Judge] = {}

    def cells(self, routes: OpenRoutes, pairs: Sequence[Pair]) -> list[Cell]:
        return [self._cell(routes, index, pair) for index, pair in enumerate(pairs, start=1)]

    def _cell(self, routes: OpenRoutes, index: int, pair: Pair) -> Cell:
        (first, old), (second, new), template = pair
        case_id, sent = self._case.id, routes.as_sent(self._case)
        both_served = old.outcome is new.outcome is Outcome.SERVED
        if finding := agree(old, new):
            counts = (old.count, new.count) if both_served else (None, None)
            cell = routes.slot.cell(case_id, index, finding, counts, routes.stand_in and both_served)
        else:
            assert isinstance(first, Channel) and isinstance(second, Channel) and template
            old, new = first.with_text(old), second.with_text(new)
            if template not in self._judges:
                self._judges[template] = Judge(template, sent.request, sent.after)
            finding = self._judges[template].compare(first.side(old), second.side(new))
            cell = routes.slot.cell(case_id, index, finding, (old.count, new.count), routes.stand_in)
            if self._generate and cell.verdict is Verdict.DRIFT and both_served:
                cell = compare_answers(cell, first.route, second.route, sent, self._generate)
        if not (isinstance(first, Channel) and isinstance(second, Channel)):
            return replace(cell, request_key=self._key)
        if both_served:
            notes = [cache_note(new), _withheld_note(second.server, sent)]
            cell = replace(cell, note=" ".join(filter(None, [cell.note, *notes])))
        given = [Given(first.template, first.local_ids, old), Given(second.template, second.local_ids, new)]
        return replace(cell, request_key=self._key, outputs=outputs_of(cell, given, sent.request))


def check(routes: OpenRoutes, case: Case, generate: int | None = None) -> list[Cell]:
    """Read one case and judge it."""
    return CaseJudge(case, generate).cells(routes, routes.read_pairs([case])[0])
