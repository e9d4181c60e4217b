"""Keeps what SIE hides from its clients: the child's last reply, and the last exception that SIE logged.

The harness sends one request at a time, and reads these two files after each.
"""

import logging
from pathlib import Path

import httpx


class _LastException(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            Path("exception").write_text(str(record.exc_info[1]), "utf-8", "backslashreplace")


def install() -> None:
    send = httpx.AsyncHTTPTransport.handle_async_request

    async def overheard(self: httpx.AsyncHTTPTransport, request: httpx.Request) -> httpx.Response:
        response = await send(self, request)
        content = b"".join([chunk async for chunk in response.aiter_raw()])
        if request.url.path in ("/generate", "/v1/chat/completions"):
            Path("reply").write_bytes(b"%d\n%s" % (response.status_code, content))
        return httpx.Response(response.status_code, headers=response.headers, stream=httpx.ByteStream(content))

    httpx.AsyncHTTPTransport.handle_async_request = overheard  # type: ignore[method-assign]
    logging.getLogger("sie_server").addHandler(_LastException())
