like: qwen3.5
model: Qwen/Qwen3.6-27B
template:
  trl: qwen3_6.jinja
  sha256: e84f32a23fdda27689f868aa4a1a5621f41133e51a48d7f3efcbea2839574259
renderer: qwen3.6
