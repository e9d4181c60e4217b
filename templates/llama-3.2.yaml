like: llama-3.1
model: meta-llama/Llama-3.2-1B-Instruct
template:
  trl: llama3_2.jinja
  sha256: 5816fce10444e03c2e9ee1ef8a4a1ea61ae7e69e438613f3b17b69d0426223a4
