"""The Unix socket on which SIE's worker takes queued requests."""

import socket
import uuid
from pathlib import Path
from typing import Any

from msgspec import msgpack

from route_parity.core.wire import Body
from route_parity.system.endpoint import NoReplyError

_LENGTH_BYTES = 4


def generate(path: Path, model: str, parameters: Body, timeout: float) -> list[dict[str, Any]]:
    """What the worker published for one request, in order."""
    request_id = uuid.uuid4().hex
    item = {"request_id": request_id, "reply_subject": "route-parity", "generate": parameters}
    body = {"model_id": model, "work_item_msgpack": msgpack.encode(item)}
    frame = msgpack.encode({"version": 1, "method": "ProcessGenerate", "request_id": request_id, "body": body})
    published = []
    try:
        with socket.socket(socket.AF_UNIX) as line, line.makefile("rb") as replies:
            line.settimeout(timeout)
            line.connect(str(path))
            line.sendall(len(frame).to_bytes(_LENGTH_BYTES) + frame)
            while length := int.from_bytes(replies.read(_LENGTH_BYTES)):
                envelope = msgpack.decode(replies.read(length))
                if not envelope["ok"]:
                    return [{"done": True, "error": {"code": "ipc", "message": envelope["error"]}}]
                if envelope["body"]["kind"] == "publish":
                    published.append(msgpack.decode(envelope["body"]["payload"]))
                if envelope["body"]["kind"] == "done":
                    return published
    except (OSError, ValueError) as error:
        raise NoReplyError(f"no reply from SIE's worker: {error}") from None
    raise NoReplyError("SIE's worker hung up")
