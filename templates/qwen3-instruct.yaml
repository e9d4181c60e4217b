like: qwen3
model: Qwen/Qwen3-4B-Instruct-2507
template:
  trl: qwen3_instruct_2507.jinja
  sha256: 64f85b198065d0fba2a81f37e10ed68161ce2c19a754c7100e67e0ca2ee9c326
reasoning_parser: null
