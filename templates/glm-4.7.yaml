like: glm-4.5
model: zai-org/GLM-4.7
template:
  trl: glm4_7.jinja
  sha256: d63ad536c3c81880043e22ec7fd08db42b4d8fb7c89c7138bc562bfa25281375
tool_call_parser: glm47
renderer: glm-5
