like: glm-5
model: zai-org/GLM-5.1
template:
  trl: glm5_1.jinja
  sha256: 03b1bbff20331e54647c68167e8ac7f0b5b7ceb40ead372f44826624a9ad79cd
renderer: glm-5.1
