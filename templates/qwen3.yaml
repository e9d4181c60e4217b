model: Qwen/Qwen3-8B
template:
  trl: qwen3.jinja
  sha256: a55ee1b1660128b7098723e0abcd92caa0788061051c62d51cbe87d9cf1974d8
tokens:
  special: [
    '<|im_start|>', '<think>', '</think>', '<tool_call>', '</tool_call>', '<tool_response>',
    '</tool_response>'
  ]
architecture:
  config:
    architectures: [Qwen3ForCausalLM]
    model_type: qwen3
tool_call_parser: qwen
reasoning_parser: qwen3
renderer: qwen3
