model: nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16
template:
  trl: nemotron_3_nano.jinja
  sha256: ab7813c3abdd9cb655905a410728b26c7884eca45ddfab8d9f931553485a7862
tokens:
  special: [
    '<|im_start|>', '<think>', '</think>', '<tool_call>', '</tool_call>', '<tool_response>',
    '</tool_response>'
  ]
architecture:
  config:
    architectures: [NemotronHForCausalLM]
    model_type: nemotron_h
tool_call_parser: qwen3_coder
reasoning_parser: nemotron_3
renderer: nemotron-3
