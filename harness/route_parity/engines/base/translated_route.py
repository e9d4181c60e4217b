"""`messages` and `responses`: the request in another API's words."""

from typing import Any, ClassVar

from route_parity.apis.messages import MessagesApi
from route_parity.apis.responses import ResponsesApi
from route_parity.apis.translation import Api, Inexpressible, drop_blanks
from route_parity.core import reading, wire
from route_parity.core.reading import Reading
from route_parity.core.template_input import has_media
from route_parity.core.wire import Body
from route_parity.engines.base.http_route import HttpRoute
from route_parity.engines.base.reference import worker_prompt
from route_parity.engines.base.route import Site


class TranslatedRoute(HttpRoute):
    """Drift on such a route is the server's: the translation adds nothing and loses nothing."""

    api: ClassVar[type[Api]]

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self.path = self.api.path
        self._translator = self.api(self._require)

    def _require(self, feature: str) -> None:
        if since := self.server.lacks_feature(self.path, feature):
            raise Inexpressible(f"{feature} {since}")

    def open(self) -> Reading:
        reason = self.server.lacks_api(self.path, self.site.family)
        return reading.unsupported(reason) if reason else super().open()

    def count(self, events: list[Any]) -> Any:
        return self._translator.prompt_tokens(events)

    def body(self, request: str) -> Body | Reading:
        sent: Body = wire.loads(request)
        if has_media(sent):
            return reading.unsupported(f"images, audio and video are not translated for {self.path}")
        if reason := self.server.cannot_serve(sent):
            return reading.unsupported(reason)
        template = self.site.template
        try:
            if drop_blanks(sent) and worker_prompt(template, wire.dumps(sent)) != worker_prompt(template, request):
                raise Inexpressible("a message's null or empty fields, which this template tells from missing ones")
            return {"model": self.server.model, **self._translator.from_chat(sent)}
        except Inexpressible as what:
            return reading.unsupported(wire.encodable(f"{self.path} cannot express {what}"))


class Messages(TranslatedRoute):
    api = MessagesApi


class Responses(TranslatedRoute):
    api = ResponsesApi
