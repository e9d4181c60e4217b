like: qwen3
model: Qwen/Qwen3-Coder-30B-A3B-Instruct
template:
  trl: qwen3_coder.jinja
  sha256: 5a38bfa05833266240066aedc497decc9b00cc0d3e3b8cceea98cf530196ab06
architecture:
  config:
    architectures: [Qwen3MoeForCausalLM]
    model_type: qwen3_moe
tool_call_parser: qwen3_coder
reasoning_parser: null
renderer: null
