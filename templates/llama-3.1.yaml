model: meta-llama/Llama-3.1-8B-Instruct
template:
  trl: llama3_1.jinja
  sha256: e10ca381b1ccc5cf9db52e371f3b6651576caee0a630b452e2816b2d404d4b65
tokens:
  bos: <|begin_of_text|>
  eos: <|eot_id|>
  adds_bos: true
  # Its renderer encodes a header apart from the turn, which is sound only if line breaks end a piece.
  tokenizer_class: PreTrainedTokenizerFast
  split: ' ?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+'
  special: [
    '<|start_header_id|>', '<|end_header_id|>', '<|eom_id|>', '<|python_tag|>', '<|end_of_text|>'
  ]
architecture:
  config:
    architectures: [LlamaForCausalLM]
    model_type: llama
tool_call_parser: llama3
renderer: llama-3
