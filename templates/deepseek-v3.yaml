model: deepseek-ai/DeepSeek-V3
template:
  trl: deepseekv3_v3.jinja
  sha256: 3b8267e54b67df6500f231ffa969955cc9d26b3444a291ced4eb96ca7d3ca1ea
tokens:
  bos: <｜begin▁of▁sentence｜>
  eos: <｜end▁of▁sentence｜>
  adds_bos: true
  special: [
    '<｜User｜>', '<｜Assistant｜>', '<｜tool▁calls▁begin｜>', '<｜tool▁calls▁end｜>',
    '<｜tool▁call▁begin｜>', '<｜tool▁call▁end｜>', '<｜tool▁outputs▁begin｜>', '<｜tool▁outputs▁end｜>',
    '<｜tool▁output▁begin｜>', '<｜tool▁output▁end｜>', '<｜tool▁sep｜>'
  ]
architecture:
  config:
    architectures: [DeepseekV3ForCausalLM]
    model_type: deepseek_v3
tool_call_parser: deepseekv3
renderer: deepseek-v3
