"""SIE's own two routes. Each reports SIE's count, and the ids that the child's scheduler received."""

import time
from dataclasses import replace
from typing import Any

import msgspec

from route_parity.core import reading, wire
from route_parity.core.reading import Outcome, Reading
from route_parity.core.wire import Body
from route_parity.engines.http_route import HttpRoute
from route_parity.engines.route import Site
from route_parity.engines.sglang import readout
from route_parity.engines.sglang.routes.chat import beyond, limited, streamed
from route_parity.engines.sie import gateway, worker
from route_parity.engines.sie.server import Overheard, SieServer
from route_parity.system.endpoint import NoReplyError, Reply

_REQUEST_FAULTS = ("invalid_request", "unsupported_field", "context_exceeded")


def _reply(status: int, **body: Any) -> Reply:
    return Reply(status, msgspec.json.encode(body))


def _served(events: list[Any], heard: Overheard) -> Reply:
    """SIE passes the echoed ids on, unless it takes them for private reasoning."""
    hidden = heard.child.content.decode() if heard.child and readout.prompt_ids(events) is None else None
    return _reply(200, usage=readout.find(events, ("usage",)), output=hidden or events)


class SieRoute(HttpRoute):
    def __init__(self, site: Site) -> None:
        assert isinstance(site.server, SieServer)
        self.sie = site.server
        super().__init__(replace(site, server=self.sie.front))

    def body(self, request: str) -> Body | Reading:
        body = limited(request, self.server.model)
        return beyond(self.server, body) or body

    def read(self, request: str) -> Reading:
        result = super().read(request)
        # A second child can be down while plain requests, which go to the first, are served.
        if result.outcome in (Outcome.REFUSED, Outcome.FAILED) and (trouble := self.server.trouble()):
            return reading.failed(trouble)
        return result

    def replay(self, request: str) -> None:
        """No other server would give SIE's prompt."""

    def child_error(self, heard: Overheard) -> Reply | None:
        """SIE replaces the child's error with a fixed sentence."""
        if heard.child is None:
            return None
        failed = heard.child.status != 200 or readout.find(readout.events(heard.child) or [], ("error",))
        return heard.child if failed else None


class Chat(SieRoute):
    path = "/v1/chat/completions"

    def post(self, body: Body) -> Reply:
        reply, heard = self.sie.overhear(lambda: self._once_loaded(body))
        events = readout.events(reply) if reply.status == 200 else None
        if events and not readout.find(events, ("error",)):
            return _served(events, heard)
        return self.child_error(heard) or reply

    def _once_loaded(self, body: Body) -> Reply:
        """SIE asks for a wait of five seconds, which a weightless child does not need."""
        deadline = time.monotonic() + self.sie.timeout
        while (reply := self.server.endpoint.post(self.path, body)).status == 503:
            if time.monotonic() > deadline or self.server.trouble():
                raise NoReplyError(f"SIE did not load the model: {self.server.endpoint.complaint(reply)}")
            time.sleep(0.1)
        return reply


class Stream(Chat):
    def body(self, request: str) -> Body | Reading:
        body = super().body(request)
        return body if isinstance(body, Reading) else streamed(body)


class Queued(SieRoute):
    path = " (worker)"

    def post(self, body: Body) -> Reply:
        try:
            parameters = gateway.work_parameters(wire.dumps(body))
        except gateway.Rejection as rejection:
            return _reply(400, error=f"the modelled gateway rejects it: {rejection}")
        sie = self.sie
        events, heard = sie.overhear(
            lambda: worker.generate(sie.worker_socket, self.server.model, parameters, sie.timeout)
        )
        # With usage, an error is about the output, such as one token that is all reasoning.
        if readout.find(events, ("usage",)):
            return _served(events, heard)
        error = readout.find(events, ("error",))
        if error is None:
            why = heard.exception or readout.find(events, ("reason",)) or "it gave no reason"
            raise NoReplyError(f"SIE's worker handed the request back: {why}")
        message = ": ".join(filter(None, [error["message"], heard.exception]))
        return self.child_error(heard) or _reply(400 if error["code"] in _REQUEST_FAULTS else 500, error=message)
