model: google/gemma-4-31B-it
template:
  trl: gemma4_v10.jinja
  sha256: ae53464bf3be25802b3a5b37def7fd89667067d7577049b3b2d74c4d8de4c6d4
tokens:
  bos: <bos>
  eos: <eos>
  special: [
    '<|turn>', '<turn|>', '<|tool>', '<tool|>', '<|tool_call>', '<tool_call|>', '<|tool_response>',
    '<tool_response|>', '<|channel>', '<channel|>', '<|think|>', '<|"|>', '<|video|>'
  ]
  named:
    image_token: <|image|>
    boi_token: <|image>
    eoi_token: <image|>
    audio_token: <|audio|>
    boa_token: <|audio>
    eoa_token: <audio|>
architecture:
  config:
    architectures: [Gemma4ForConditionalGeneration]
    model_type: gemma4
    text_config: {model_type: gemma4_text}
    vision_config: {}
  files:
    processor_config.json:
      processor_class: Gemma4Processor
      image_processor: {image_processor_type: Gemma4ImageProcessor}
      video_processor: {video_processor_type: Gemma4VideoProcessor}
      feature_extractor: {feature_extractor_type: Gemma4AudioFeatureExtractor}
tool_call_parser: gemma4
reasoning_parser: gemma4
oldest_release: 0.5.11
renderer: gemma4
