like: glm-4.5
model: zai-org/GLM-5
template:
  trl: glm5.jinja
  sha256: 45a1d5635afd3d8e08a28866e72fc8395d2a7ec30989fd0bdaec6dd45a99eff0
architecture:
  config:
    architectures: [GlmMoeDsaForCausalLM]
    model_type: glm_moe_dsa
    index_topk: 2048
    dtype: bfloat16
tool_call_parser: glm47
renderer: glm-5
