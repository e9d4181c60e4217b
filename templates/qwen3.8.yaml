like: qwen3.5
model: Qwen/Qwen3.8-27B-FP8
template:
  trl: qwen3_8.jinja
  sha256: c3cf9e34abf4f9e36c2d72165aa9c132d3e2a725b6c2586aaa3a8af9d7a81041
renderer: qwen3.8
