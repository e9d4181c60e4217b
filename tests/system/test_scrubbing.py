"""A server's error shows no secret, however the server spells it."""

import html
import json
import re
from base64 import b64encode
from contextlib import closing
from urllib.parse import quote, quote_plus

import pytest

from proxy import Answer, proxy
from route_parity.system.endpoint import Access, Endpoint, Reply

SERVER = "http://127.0.0.1"
ASCII_SECRET = "s3/cr+t= <a>&\"b'\\c%d"
SECRET = f"{ASCII_SECRET}é🌊"
SPELLINGS = {
    "plain": str,
    "percent": lambda text: quote(text, safe=""),
    "percent but for slashes": quote,
    "lower-case percent": lambda text: re.sub("%..", lambda escape: escape[0].lower(), quote(text)),
    "percent twice": lambda text: quote(quote(text)),
    "form": quote_plus,
    "form in a URL": lambda text: quote(quote_plus(text)),
    "JSON": lambda text: json.dumps(text)[1:-1],
    "JSON as PHP writes it": lambda text: json.dumps(text)[1:-1].replace("/", "\\/"),
    "JSON as Go writes it": lambda text: json.dumps(text)[1:-1].replace("<", "\\u003c").replace("&", "\\u0026"),
    "repr": lambda text: repr(text)[1:-1],
    "ascii": lambda text: ascii(text)[1:-1],
    "repr of bytes": lambda text: repr(text.encode())[2:-1],
    "repr in JSON": lambda text: json.dumps(repr(text)[1:-1])[1:-1],
    "HTML": html.escape,
    "HTML twice": lambda text: html.escape(html.escape(text)),
    "HTML by number": lambda text: re.sub(r"\W", lambda character: f"&#{ord(character[0])};", text),
    "form in HTML": lambda text: quote_plus(text).replace("+", "&#43;"),
    "Latin-1": lambda text: text.encode().decode("latin-1"),
    "wrapped": lambda text: text.replace(" ", "\n"),
}


def complaint(text, url=SERVER, access=None):
    with closing(Endpoint(url, access)) as endpoint:
        return endpoint.complaint(Reply(400, text.encode()))


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize(
    ("secret", "url", "access"),
    [
        (SECRET, f"{SERVER}/?key={quote(SECRET, safe='')}", None),
        (SECRET, SERVER.replace("//", f"//me:{quote(SECRET, safe='')}@"), None),
        (ASCII_SECRET, SERVER, Access(api_key=ASCII_SECRET)),
        (ASCII_SECRET, SERVER, Access(headers={"X-Token": ASCII_SECRET})),
    ],
    ids=["query", "password", "key", "header"],
)
def test_a_secret_is_hidden_in_every_spelling(secret, url, access, spelling):
    said = f"bad key {SPELLINGS[spelling](secret)} given"
    bodies = [said, f"<p>{said}</p>", json.dumps({"error": {"message": said}})]
    assert {complaint(body, url, access) for body in bodies} == {"HTTP 400: bad key [hidden] given"}


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("key=top%2Fsecret%3d", "key=[hidden]"),
        ("key=top+secret", "key=[hidden]"),
        ("key=%74op%FFsecret", "key=[hidden]"),
        ("key=first-secret&key=second-secret", "key=[hidden]&key=[hidden]"),
        ("a-bare-token", "[hidden]"),
    ],
)
def test_a_server_that_echoes_the_url_shows_nothing_of_its_query(query, shown):
    with (
        proxy("", lambda call: Answer({"error": f"no route for {call.path}"}, 404)) as server,
        closing(Endpoint(f"{server.url}?{query}", Access())) as endpoint,
    ):
        assert endpoint.complaint(endpoint.get("/v1/models")) == f"HTTP 404: no route for /v1/models?{shown}"


def test_the_header_that_carries_a_password_is_hidden():
    token = quote(b64encode(b"me:pass>>>word").decode(), safe="")
    assert complaint(f"Basic%20{token}", "http://me:pass%3E%3E%3Eword@127.0.0.1") == "HTTP 400: Basic%20[hidden]"


def test_a_secret_is_hidden_in_a_detail_that_is_not_a_string():
    body = json.dumps({"detail": [{"input": ASCII_SECRET}]})
    assert complaint(body, access=Access(ASCII_SECRET)) == "HTTP 400: [{'input': '[hidden]'}]"


def test_the_cut_of_a_long_page_leaves_no_part_of_a_secret():
    pages = [" " * padding + "top-secret-key" for padding in range(3980, 4001)]
    shown = {complaint(page, access=Access("top-secret-key")) for page in pages}
    assert "HTTP 400: [hidden]" in shown and all("HTTP 400: [hidden]".startswith(each) for each in shown)


@pytest.mark.parametrize("before", ["=", "%3D", "%253d", "\\u003d", "\\x3d", "\\n"])
def test_a_short_secret_is_hidden_after_an_escape_but_not_inside_a_word(before):
    said = complaint(f"key{before}tide is untidely", access=Access("tide"))
    assert said == f"HTTP 400: key{before}[hidden] is untidely"
