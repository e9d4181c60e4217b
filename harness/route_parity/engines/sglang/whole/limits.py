"""What a whole server, as we start it, cannot serve, though a deployment could."""

from collections.abc import Callable
from functools import cache

from packaging.version import Version

from route_parity.core import wire
from route_parity.core.errors import EngineError
from route_parity.core.template_input import has_media
from route_parity.core.wire import Body
from route_parity.engines.sglang import readout
from route_parity.engines.sglang.whole.launch import Launch
from route_parity.models.template import Tokenizer
from route_parity.system.endpoint import Endpoint


def limits(launch: Launch, endpoint: Endpoint) -> Callable[[Body], str | None]:
    """A server's `cannot_serve`."""
    reply = endpoint.get("/server_info")
    capacity = readout.whole_number(readout.find([reply.json()], ("max_total_num_tokens",)))
    if capacity is None:
        raise EngineError(f"SGLang does not say how many tokens it holds (/server_info: HTTP {reply.status})")
    # A prompt may be longer than its request, and near the true limit only one route would refuse.
    most = capacity // 2
    tokenizer = cache(lambda: Tokenizer(launch.family))
    media = not launch.on_cpu and launch.weights != "tiny"
    seeds = not launch.on_cpu or Version(launch.release) < Version("1.0.0")

    def cannot_serve(body: Body) -> str | None:
        if has_media(body):
            return None if media else "images, audio and video need --engine cuda and a model of full size"
        if not seeds and body.get("seed") is not None:
            return "this release samples with a seed in a kernel that its wheels do not have for the CPU"
        request = wire.dumps(body)
        if len(request.encode()) > most and len(tokenizer().encode(request)) > most:
            return (
                f"the request has more than {most:,} tokens, which is half of this server's cache: "
                f"raise that with --server-arg='--max-total-tokens {2 * capacity}'"
            )
        return None

    return cannot_serve
