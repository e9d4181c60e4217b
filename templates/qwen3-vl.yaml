model: Qwen/Qwen3-VL-8B-Instruct
template:
  trl: qwen3_vl.jinja
  sha256: 3636d0f0bd6bef02654cdffdc447b79cb2cef8ab02cc75267345946291a489e4
tokens:
  special: [
    '<|im_start|>', '<think>', '</think>', '<tool_call>', '</tool_call>', '<tool_response>',
    '</tool_response>', '<|vision_start|>', '<|vision_end|>', '<|image_pad|>', '<|video_pad|>'
  ]
architecture:
  config:
    architectures: [Qwen3VLForConditionalGeneration]
    model_type: qwen3_vl
    text_config: {model_type: qwen3_vl_text}
    vision_config: {}
  token_ids:
    image_token_id: <|image_pad|>
    video_token_id: <|video_pad|>
    vision_start_token_id: <|vision_start|>
    vision_end_token_id: <|vision_end|>
  files:
    preprocessor_config.json:
      processor_class: Qwen3VLProcessor
      image_processor_type: Qwen2VLImageProcessorFast
    video_preprocessor_config.json:
      processor_class: Qwen3VLProcessor
      video_processor_type: Qwen3VLVideoProcessor
tool_call_parser: qwen
renderer: qwen3-vl
