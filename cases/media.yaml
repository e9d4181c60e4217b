# Images and audio, inline so that nothing is fetched. The weightless engine reports them as unsupported.
define:
  # Plain colours, 64 x 64 and 128 x 64 pixels.
  red_url: "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAEAAAABAAQMAAACQp+OdAAAAA1BMVEXIHh4WiPieAAAAD0lEQVR42mNgGAWjgHwAAAJAAAHgTR1EAAAAAElFTkSuQmCC"
  blue_url: "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAIAAAABAAQMAAADoGO08AAAAA1BMVEUePMhXjoDdAAAAEklEQVR42mNgGAWjYBSMAvIAAARAAAED98MLAAAAAElFTkSuQmCC"
  red: {type: image_url, image_url: {url: $red_url}}
  blue: {type: image_url, image_url: {url: $blue_url}}
  # A tenth of a second of silence.
  samples: !repeat {times: 267, text: gICA}
  wav: !text "UklGRkYDAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YSIDAACA$samples"
  question: {type: text, text: "Which signal flag is this?"}
  user: {role: user, content: [$red, $question]}

cases:
  image:
    axes:
      content:
        alone: [$red]
        before-text: [$red, $question]
        after-text: [$question, $red]
        interleaved: [{type: text, text: "Upper:"}, $red, {type: text, text: "Lower:"}, $blue, $question]
        same-twice: [$red, $red, $question]
        low-detail: [{type: image_url, image_url: {url: $blue_url, detail: low}}, $question]
        bare-url: [{type: image_url, image_url: $red_url}, $question]
    request: {messages: [{role: user, content: $content}]}
  image-in-history:
    request:
      messages: [$user, {role: assistant, content: Bravo.}, {role: user, content: [$question, $blue]}]
      chat_template_kwargs: {add_vision_id: true}
  image-in-result:
    request:
      messages:
        - {role: user, content: Look at the mast.}
        - role: assistant
          content: ""
          tool_calls: [{id: Ph7oT0gR3, type: function, function: {name: take_photo, arguments: "{}"}}]
        - {role: tool, tool_call_id: Ph7oT0gR3, content: [{type: text, text: "The mast:"}, $red]}
  image-streamed:
    request: {messages: [$user], stream: true, stream_options: {include_usage: true}}

  audio:
    axes:
      clip:
        inline: {type: input_audio, input_audio: {data: $wav, format: wav}}
        url: {type: audio_url, audio_url: {url: !text "data:audio/wav;base64,$wav"}}
    request: {messages: [{role: user, content: [{type: text, text: "Which sound signal is this?"}, $clip]}]}
