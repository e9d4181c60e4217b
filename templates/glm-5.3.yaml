model: zai-org/GLM-5.3-Flash
template:
  trl: glm5_3_flash.jinja
  sha256: 2614a3c896d53e265f564c23701173c0049f985dacfbae79fc4bcd9f5ba083f4
tokens:
  eos: <|endoftext|>
  special: [
    '[gMASK]', '<sop>', '<|system|>', '<|user|>', '<|assistant|>', '<|observation|>', '<think>',
    '</think>', '<tool_call>', '</tool_call>', '<tool_response>', '</tool_response>', '<arg_key>',
    '</arg_key>', '<arg_value>', '</arg_value>', '<|begin_of_image|>', '<|image|>',
    '<|end_of_image|>', '<|begin_of_video|>', '<|video|>', '<|end_of_video|>', '<|begin_of_audio|>',
    '<|end_of_audio|>'
  ]
architecture:
  config:
    architectures: [Glm5NextForConditionalGeneration]
    model_type: glm5_next
    text_config: {model_type: glm5_next_text}
    vision_config: {swiglu_limit: 10.0}
  token_ids:
    image_token_id: <|image|>
    video_token_id: <|video|>
    image_start_token_id: <|begin_of_image|>
    image_end_token_id: <|end_of_image|>
    video_start_token_id: <|begin_of_video|>
    video_end_token_id: <|end_of_video|>
  files:
    processor_config.json:
      processor_class: Glm46VProcessor
      image_processor: {image_processor_type: Glm46VImageProcessor}
      video_processor: {video_processor_type: Glm46VVideoProcessor}
tool_call_parser: glm47
reasoning_parser: glm45
oldest_release: 0.5.20
renderer: glm-5.3
