"""The real LiteLLM proxy, in front of `route-parity serve`."""

from pathlib import Path

import pytest

import route_parity
from route_parity.core.progress import SILENT
from route_parity.installs.environment import environment
from route_parity.system.process import Process, await_ready, listening, reserved_port

pytestmark = pytest.mark.engine

LOCK = Path(__file__).with_name("litellm-requirements.txt")
KEY = "sk-route-parity-test-key-0123456789abcdef"
NO_LOOK_UPS = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_TELEMETRY": "False",
    "DISABLE_ADMIN_UI": "True",
    "HF_HUB_OFFLINE": "1",
}
FINDINGS = {
    # The gateway folds the role, and so it is the engine alone that does not.
    "roles/developer-first": ("developer-not-folded",),
    "tools/strict/false/absent": ("schema-keywords-dropped", "strict-dropped"),
    "schema/property-names/keywords": ("strict-property-dropped",),
}
CONFIG = """
model_list:
  - model_name: qwen
    litellm_params: {model: hosted_vllm/Qwen/Qwen3-8B, api_base: %s/v1, api_key: none, num_retries: 0}
litellm_settings: {telemetry: false}
router_settings: {disable_cooldowns: true}
"""


@pytest.fixture(scope="module")
def gateway(live, tmp_path_factory):
    env = environment("litellm", "LiteLLM", LOCK.read_text(), lambda env: env.install("--no-deps", "-r", LOCK), SILENT)
    config = tmp_path_factory.mktemp("litellm") / "config.yaml"
    config.write_text(CONFIG % live)
    with reserved_port() as port:
        command = [env.path / "bin/litellm", "--config", config, "--host", "127.0.0.1", "--port", str(port)]
        with Process(command, NO_LOOK_UPS | {"LITELLM_MASTER_KEY": KEY}) as process:
            await_ready("LiteLLM", lambda: listening(port), process.alive, process.log.tail, 240)
            yield f"http://127.0.0.1:{port}"


def test_a_gateway_is_judged_on_its_prompts(live, gateway, monkeypatch):
    monkeypatch.setenv("GATEWAY_KEY", KEY)
    report = route_parity.run(
        routes=f"chat={live},chat={gateway}",
        api_key_envs=f"{gateway}=GATEWAY_KEY",
        cases=["basic/plain", "tools/one", "controls/stream/tools", *FINDINGS],
    )
    assert {cell.case: cell.causes for cell in report.cells if cell.verdict != "match"} == FINDINGS
    assert report.counts["match"] == 3
