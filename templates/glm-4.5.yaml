model: zai-org/GLM-4.5
template:
  trl: glm4moe.jinja
  sha256: 44f815868bf02fa458dd2f741a338046f4bf45f398eb6d067766726b9d96cce3
tokens:
  eos: <|endoftext|>
  special: [
    '[gMASK]', '<sop>', '<|system|>', '<|user|>', '<|assistant|>', '<|observation|>', '<think>',
    '</think>', '<tool_call>', '</tool_call>', '<tool_response>', '</tool_response>', '<arg_key>',
    '</arg_key>', '<arg_value>', '</arg_value>'
  ]
architecture:
  config:
    architectures: [Glm4MoeForCausalLM]
    model_type: glm4_moe
tool_call_parser: glm
reasoning_parser: glm45
renderer: glm-4.5
