import json

from route_parity.core.case import Case
from route_parity.runner.caseload import Caseload
from support import TOOL, ask


def test_a_request_carries_the_earlier_ones_that_a_cache_could_take_it_for():
    reordered = json.loads(json.dumps(TOOL, sort_keys=True))
    bodies = [
        ask(tools=[TOOL]),
        ask("Other?", tools=[reordered]),
        ask(tools=[TOOL], n=1),
        ask(tools=[reordered]),
    ]
    texts = [json.dumps(body) for body in bodies]
    load = Caseload(Case(str(n), text) for n, text in enumerate(texts))
    assert [case.after for case in load.at(range(4))] == [(), (), (), (texts[0], texts[2])]


def test_a_message_to_continue_does_not_tell_key_order_variants_apart():
    prefilled = ask(tools=[json.loads(json.dumps(TOOL, sort_keys=True))], continue_final_message=True)
    prefilled["messages"].append({"role": "assistant", "content": "At"})
    first, second = json.dumps(ask(tools=[TOOL])), json.dumps(prefilled)
    assert next(Caseload([Case("a", first), Case("b", second)]).at([1])).after == (first,)
