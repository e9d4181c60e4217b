model: HuggingFaceTB/SmolLM3-3B
template:
  trl: smollm3_v2.jinja
  sha256: a67c8ce5792ac7cabbdd2c00d55bcea8e5f634408502ac27473e5a02366cab39
tokens:
  special: [
    '<|im_start|>', '<think>', '</think>', '<tool_call>', '</tool_call>', '<tool_response>',
    '</tool_response>'
  ]
architecture:
  config:
    architectures: [SmolLM3ForCausalLM]
    model_type: smollm3
tool_call_parser: hermes
