import pytest

from route_parity.runner.route_specs import parse_routes


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://me:SECRET@host:80/v1/", "http://host:80/v1"),
        ("http://host/?user=a@b.org&key=SECRET", "http://host"),
        ("http://me:SECRET@[::1]:80/?next=http://x", "http://[::1]:80"),
        ("http://me:pa,SECRET@host?key=a,SECRET", "http://host"),
        ("http://me:SECRET/more@host", "http://[hidden]"),
    ],
)
def test_a_route_is_named_without_its_credentials(url, shown):
    assert list(map(str, parse_routes([f"chat={url},chat@1.0.1"]))) == [f"chat={shown}", "chat@1.0.1"]
