model: Qwen/Qwen2.5-7B-Instruct
template:
  trl: qwen2_5.jinja
  sha256: cd8e9439f0570856fd70470bf8889ebd8b5d1107207f67a5efb46e342330527f
tokens:
  special: [
    '<|im_start|>', '<tool_call>', '</tool_call>'
  ]
architecture:
  config:
    architectures: [Qwen2ForCausalLM]
    model_type: qwen2
tool_call_parser: qwen
