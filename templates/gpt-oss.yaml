model: openai/gpt-oss-20b
template:
  trl: gptoss.jinja
  sha256: a4c9919cbbd4acdd51ccffe22da049264b1b73e59055fa58811a99efbd7c8146
tokens:
  bos: <|startoftext|>
  eos: <|return|>
  special: [
    '<|start|>', '<|end|>', '<|message|>', '<|channel|>', '<|call|>', '<|constrain|>'
  ]
architecture:
  config:
    architectures: [GptOssForCausalLM]
    model_type: gpt_oss
tool_call_parser: gpt-oss
reasoning_parser: gpt-oss
renderer: gpt-oss
