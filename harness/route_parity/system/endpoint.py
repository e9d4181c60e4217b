"""HTTP to one server: time-outs, retries, and messages that hold no secret."""

import re
import ssl
import time
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import unquote_plus

import httpx
import msgspec
import tenacity

from route_parity.core import wire
from route_parity.core.errors import EngineError, ParityError
from route_parity.core.secrets import HIDDEN, public_url
from route_parity.core.spellings import any_spelling
from route_parity.system.clients import Clients

BUSY = (429, 503)
_LONGEST_WAIT = 120
_sleep = time.sleep


class NoReplyError(EngineError):
    """The connection failed, was cut, or timed out."""


@dataclass(frozen=True)
class Access:
    """What someone's server asks of a client."""

    api_key: str | None = field(default=None, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    ca_bundle: str | None = None


@dataclass(frozen=True)
class Reply:
    status: int
    content: bytes
    retry_after: str | None = None

    def json(self) -> Any:
        """None if the body is not JSON."""
        try:
            return msgspec.json.decode(self.content)
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None


def _seconds_until(retry_after: str) -> float:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (ValueError, TypeError):
        return 0


def _raw_path(url: httpx.URL) -> str:
    """`URL.path` would turn `%2F` into a slash."""
    return url.raw_path.partition(b"?")[0].decode()


def _basic_token(url: httpx.URL) -> str:
    return b64encode(f"{url.username}:{url.password}".encode()).decode()


def _secrets(url: httpx.URL, access: Access) -> list[str]:
    secrets = [access.api_key or "", *access.headers.values()]
    # The token of `Bearer TOKEN`.
    secrets += [value.split()[-1] for value in access.headers.values() if value.strip()]
    if url.userinfo:
        secrets += [url.password or url.username, _basic_token(url)]
    for parameter in url.query.decode().split("&"):
        name, equals, value = parameter.partition("=")
        as_sent = value if equals else name
        secrets += [as_sent, unquote_plus(as_sent)]
    return [secret for secret in dict.fromkeys(secrets) if secret.strip()]


def _pause(state: tenacity.RetryCallState) -> float:
    assert state.outcome
    asked = None if state.outcome.failed else state.outcome.result().retry_after
    return float(max(min(0.25 * 2 ** (state.attempt_number - 1), 15), _seconds_until(asked or "0")))


class Endpoint:
    def __init__(
        self,
        url: str,
        access: Access | None = None,
        *,
        timeout: float = 60,
        retries: int = 5,
        alive: Callable[[], bool] = lambda: True,
    ) -> None:
        """`access` is None for a server that we started, which no proxy setting may divert."""
        self.name = public_url(url)
        self._timeout = timeout
        self._reached = False
        self._urls: dict[str, httpx.URL] = {}
        try:
            given = httpx.URL(url)
        except httpx.InvalidURL:
            given = httpx.URL()
        if given.scheme not in ("http", "https") or not given.host:
            raise ParityError(f"{self.name} is not a server's URL: expected one like http://127.0.0.1:30000")
        root = re.sub(r"(/v1(/chat/completions)?)?/*$", "", _raw_path(given), count=1)
        self._root = given.copy_with(path=root, userinfo=b"")
        local = access is None or given.host in ("127.0.0.1", "localhost", "::1")
        access = access or Access()
        self._headers = {"content-type": "application/json", "accept": "*/*", "user-agent": "route-parity"}
        if given.userinfo:
            self._headers["authorization"] = f"Basic {_basic_token(given)}"
        if access.api_key:
            self._headers["authorization"] = f"Bearer {access.api_key}"
        self._headers |= {name.lower(): value for name, value in access.headers.items()}
        if not all(text.isascii() and text.isprintable() for pair in self._headers.items() for text in pair):
            raise ParityError(f"the API key or a header for {self.name} has a character that HTTP does not allow")
        secrets = _secrets(given, access)
        self._secret_pattern = any_spelling(secrets) if secrets else None
        try:
            trust = ssl.create_default_context(cafile=access.ca_bundle) if access.ca_bundle else True
        except OSError as error:
            raise ParityError(f"cannot read the CA bundle {access.ca_bundle}: {error}") from None
        # Loading certificates is slow, and plain HTTP has no use for them.
        tls = httpx.create_ssl_context(verify=given.scheme == "https" and trust, trust_env=not local)
        self._clients = Clients(lambda: httpx.Client(verify=tls, trust_env=not local))
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda reply: reply.status in BUSY)
            | tenacity.retry_if_exception(self._dropped),
            wait=_pause,
            sleep=_sleep,
            stop=lambda state: state.attempt_number > retries or _pause(state) > _LONGEST_WAIT or not alive(),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )

    def _dropped(self, error: BaseException) -> bool:
        """A server that has never taken a connection is at another address, or has another certificate."""
        if isinstance(error, httpx.ConnectError):
            return self._reached
        return isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError)

    def close(self) -> None:
        self._clients.close()

    def get(self, path: str) -> Reply:
        return self._send("GET", path, None, {})

    def post(self, path: str, body: object, headers: Mapping[str, str] = {}) -> Reply:
        return self._send("POST", path, wire.dumps(body).encode(), headers)

    def _request(self, method: str, path: str, content: bytes | None, headers: Mapping[str, str]) -> httpx.Request:
        if path not in self._urls:
            self._urls[path] = self._root.copy_with(path=_raw_path(self._root).rstrip("/") + path)
        return httpx.Request(
            method,
            self._urls[path],
            content=content,
            headers={**self._headers, **headers},
            extensions={"timeout": httpx.Timeout(self._timeout).as_dict()},
        )

    def _send(self, method: str, path: str, content: bytes | None, headers: Mapping[str, str]) -> Reply:
        request = self._request(method, path, content, headers)
        try:
            return self._retrying(self._attempt, request)
        except httpx.TimeoutException:
            raise NoReplyError(f"no reply from {self.name}{path} within {self._timeout:g} s") from None
        except httpx.HTTPError as error:
            raise NoReplyError(self.scrub(f"no reply from {self.name}{path}: {error}")) from None

    def _attempt(self, request: httpx.Request) -> Reply:
        chunks = []
        with self._clients.borrow() as client:
            # httpx times each read, so a reply that trickles would never time out.
            deadline = time.monotonic() + self._timeout
            with closing(client.send(request, stream=True)) as response:
                self._reached = True
                for chunk in response.iter_bytes():
                    chunks.append(chunk)
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("the reply did not end")
        return Reply(response.status_code, b"".join(chunks), response.headers.get("retry-after"))

    def scrub(self, text: str) -> str:
        """Servers quote the credentials that they reject."""
        return self._secret_pattern.sub(HIDDEN, text) if self._secret_pattern else text

    def complaint(self, reply: Reply) -> str:
        """A server's error in one line, the same from run to run."""
        detail = reply.json()
        while isinstance(detail, dict) and (key := next(filter(detail.get, ("error", "message", "detail")), None)):
            detail = detail[key]
        if detail is None:
            # Scrubbed first: cutting the page or taking out its tags could leave a part of a secret.
            page = self.scrub(reply.content.decode(errors="replace"))
            text = re.sub(r"<[^>]*>", " ", page[:4000])
        else:
            text = self.scrub(str(detail))
        # FastAPI ends a validation error with the path and line of its handler.
        text = re.sub(r'\s+File ".*', "", text, flags=re.DOTALL)
        # xgrammar stamps its errors with the time.
        text = re.sub(r"\[\d\d:\d\d:\d\d\] ", "", text)
        return wire.encodable(f"HTTP {reply.status}: {' '.join(text.split())[:600]}".removesuffix(": "))
