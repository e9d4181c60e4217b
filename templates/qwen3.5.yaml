model: Qwen/Qwen3.5-4B
template:
  trl: qwen3_5_think.jinja
  sha256: a4aee8afcf2e0711942cf848899be66016f8d14a889ff9ede07bca099c28f715
tokens:
  # Newer transformers pick this class from the model type; naming it makes all releases agree.
  tokenizer_class: Qwen3_5Tokenizer
  special: [
    '<|im_start|>', '<think>', '</think>', '<tool_call>', '</tool_call>', '<tool_response>',
    '</tool_response>', '<|vision_start|>', '<|vision_end|>', '<|image_pad|>', '<|video_pad|>'
  ]
architecture:
  config:
    architectures: [Qwen3_5ForConditionalGeneration]
    model_type: qwen3_5
    text_config: {model_type: qwen3_5_text}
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
tool_call_parser: qwen3_coder
reasoning_parser: qwen3
renderer: qwen3.5
