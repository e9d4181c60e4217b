import json

from route_parity.core.case import request_text
from route_parity.core.request_fields import as_replayed
from sample_secrets import SHOWN_URL, URL
from support import ask


def test_an_mcp_tool_loses_its_credentials():
    tool = {"type": "mcp", "server_url": URL, "authorization": "SECRET", "headers": {"X-Team": "SECRET"}}
    (shown,) = as_replayed(ask(tools=[tool]))["tools"]
    assert shown == tool | {"server_url": SHOWN_URL, "authorization": "[hidden]", "headers": {"X-Team": "[hidden]"}}


def test_a_written_request_loses_only_its_transport_fields():
    kept = ask(acme="ours", add_bos_token=True, prompt_cache_key="k", truncate_prompt_tokens=9)
    assert request_text({"api_key": "SECRET", **kept, "headers": {"a": "SECRET"}}) == json.dumps(kept)
