import pytest

from route_parity.core.secrets import hide_in_addresses, hide_in_urls
from sample_secrets import SHOWN_URL, URL


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"unknown '{URL}'; try again", f"unknown '{SHOWN_URL}'; try again"),
        ("redis://:SECRET@host:1/0", "redis://[hidden]@host:1/0"),
        ("http://me:SE/C#R@ET@host/x", "http://[hidden]@host/x"),
        ("http://me:SE?CRET@host", "http://[hidden]"),
        ("http://host/?a=b@SECRET", "http://[hidden]"),
        ("http://me:SECRET", "http://[hidden]"),
        ("http://host/#token=SECRET", "http://host/#[hidden]"),
        ("https:/me:SECRET@host/x: no such file", "https:/[hidden]@host/x: no such file"),
        ("me:SECRET@host:80/v1?key=SECRET", "[hidden]@host:80/v1?[hidden]"),
        ("http://[::1]:80/v1#top, chat@1.0.1 and org/name@main: which?", None),
    ],
)
def test_an_address_in_a_message_loses_its_credentials(text, shown):
    assert hide_in_addresses(text) == (shown or text) == hide_in_addresses(shown or text)


def test_ordinary_text_is_not_taken_for_a_url():
    text = "Write to mailto:crew@example.org, or see https://example.org/help. Ready?a=yes"
    assert hide_in_urls(text) == text
