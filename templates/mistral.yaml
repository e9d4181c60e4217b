model: mistralai/Mistral-Nemo-Instruct-2407
template:
  trl: mistral_nemo.jinja
  sha256: e4676cb56dffea7782fd3e2b577cfaf1e123537e6ef49b3ec7caa6c095c62272
tokens:
  bos: <s>
  eos: </s>
  adds_bos: true
  special: [
    '[INST]', '[/INST]', '[AVAILABLE_TOOLS]', '[/AVAILABLE_TOOLS]', '[TOOL_CALLS]',
    '[TOOL_RESULTS]', '[/TOOL_RESULTS]'
  ]
architecture:
  config:
    architectures: [MistralForCausalLM]
    model_type: mistral
tool_call_parser: mistral
