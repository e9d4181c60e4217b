"""A fault with what it must be found to be, and the ways in which a proxy plays one."""

from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from proxy import Answer, proxy
from route_parity import Checker
from support import ask

FOLDER = Path(__file__).parent
QWEN, LEDGER = "qwen3", "ledger"
PLAIN = "as described"


@dataclass(frozen=True)
class Play:
    forms: dict[str, list[str]]
    """Every cause that the cell must have, with its forms."""
    request: dict
    fault: Callable | None = None
    """None where the engine has the fault itself."""
    family: str = QWEN

    def __str__(self):
        return "+".join(self.forms)


def forms_of(cell):
    """In the shape of `Play.forms`."""
    forms = {cause: [] for cause in cell.causes}
    for proof in cell.proofs:
        forms[proof.cause] += proof.forms
    return forms


class Stage:
    """A proxy in front of an engine, which plays one fault at a time on the chat route."""

    fault = None

    def on_call(self, call):
        return self.fault(call) if self.fault and call.is_chat() else None

    def check(self, request, fault=None):
        self.fault = fault
        self.proxy.calls.clear()
        (cell,) = self.checker.check(request)
        return cell


@contextmanager
def staged(url):
    stage = Stage()
    with proxy(url, stage.on_call) as stage.proxy, Checker(url=stage.proxy.url) as stage.checker:
        # The routes open on the first check, which must not meet a fault.
        stage.check(ask())
        yield stage


def on_body(change):
    def fault(call):
        change(call.body)

    return fault


def _holder(body, path):
    for step in path[:-1]:
        body = body[step]
    return body


def setting(*path, to):
    def fault(call):
        _holder(call.body, path)[path[-1]] = to

    return fault


def deleting(*path):
    def fault(call):
        del _holder(call.body, path)[path[-1]]

    return fault


def sending(request):
    """The engine gets this request in place of the client's."""

    def fault(call):
        call.body = {"model": call.body["model"], "max_tokens": 1, **request}

    return fault


def answer_with(call, *pieces):
    """Reply as a route whose prompt is these pieces, each tokenized by itself."""
    reply = call.upstream.post("/v1/tokenize", json={"prompt": pieces, "add_special_tokens": False})
    ids = [each for piece in reply.json()["tokens"] for each in piece]
    return Answer({"sglext": {"input_ids": ids}, "usage": {"prompt_tokens": len(ids)}})


def on_prompt(change):
    return lambda call: answer_with(call, change(call.prompt()))


def replacing(old, new):
    return on_prompt(lambda prompt: prompt.replace(old, new))
