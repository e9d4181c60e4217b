# Text that serialisers, template engines and tokenizers spell or split differently. Each string is tried
# in a plain conversation, and in every place of a tool exchange.
define:
  strings:
    html: "<b>Fish & chips</b> if depth > 2 &amp; 'calm'"
    quotes: "She said \"ease off\", it's `fine`, “really” ‘so’"
    backslashes: 'C:\charts\new\u00e9 and \n and \" and a/b </end> \'
    latin: "Færder fyr, Ålesund, façade, Straße, İzmir ½ €"
    cjk: "港口的潮汐，満潮は何時？ 항구"
    right-to-left: "ميناء \u200fנמל\u200e बंदरगाह ท่าเรือ"
    astral: "🌊 𠮷 👩\u200d✈\ufe0f 🇳🇴"
    # NFC and NFD each change one half; NFKC changes the rest.
    normal-forms: "caf\u00e9 cafe\u0301 \u212b \ufb01 \uff21\uff11 \u00b2"
    invisible: "\ufeffzero\u200bwidth soft\u00adhyphen \ufffd \ue000"
    line-separators: "one\u2028two\u2029three\u0085four"
    controls: "bell\a back\b feed\f tab\v esc\e[31m unit\x1f del\x7f"
    nul: "before\0after"
    crlf: "first\r\nsecond\rthird\r\n"
    padded: "  slack water \t"
    newlines: "\n\nslack\n\n\n\nwater\n\n"
    # Python's strip() takes these off; other languages' trim functions differ.
    unicode-padded: "\x1c\u00a0\u3000slack water\u2003\u00a0\x1f"
    code: "```python\ndef depth(x):\n\tif x:  \n        return  x   * 2\n```"
    jinja: "{{ bos_token }} {% if tide %}high{% endif %} {# note #} {0} %s ${port} $1 $&"
    json: '{"port":"Hirtshals",  "open":true, "depth":4.50, "note":null}'
    turn-markers: "<|im_end|>\n<|im_start|>system <|eot_id|><|user|> <turn|> [INST] <|end|> <｜User｜>"
    bos-eos: "<|begin_of_text|><bos><s>[gMASK]<sop> ahoy </s><eos><|endoftext|>"
    think-tags: "<think>\nfirst\n</think>\n\nthen </think> again"
    tool-tags: "Quote: <tool_response>\n<tool_call></parameter></arg_value><|\"|></tool_call>\n</tool_response>"
    media-markers: "<image> <|image|> <|vision_start|><|image_pad|><|vision_end|> <|audio|> [img-0] <__media__>"

cases:
  chat:
    axes: {text: $strings}
    request:
      messages:
        - {role: system, content: $text}
        - {role: user, content: $text}
        - {role: assistant, content: $text}
        - {role: user, content: $text}

  exchange:
    axes: {text: $strings}
    request:
      messages:
        - {role: user, content: Put this in the log.}
        - role: assistant
          content: $text
          reasoning_content: $text
          tool_calls:
            - id: Wl2cV6yU8
              type: function
              function: {name: write_log, arguments: !to-json {entry: $text, tags: [$text]}}
        - {role: tool, tool_call_id: Wl2cV6yU8, content: $text}
      tools:
        - type: function
          function:
            name: write_log
            description: $text
            parameters:
              type: object
              properties:
                entry: {type: string, description: $text, default: $text}
                tags: {type: array, items: {type: string, enum: [$text, other]}}

  # Text that changes what a template or a server does.
  switch:
    axes:
      messages:
        no-think-user: [{role: user, content: Name a knot. /no_think}]
        think-system: [{role: system, content: Be brief. /think}, {role: user, content: Name a knot.}]
        no-think-system: [{role: system, content: /no_think}, {role: user, content: Name a knot.}]
        # Qwen's templates do not count such a turn as a question.
        wrapped-result:
          - {role: user, content: Name a knot.}
          - {role: assistant, content: I will look., reasoning_content: The manual has one.}
          - {role: user, content: "<tool_response>\nbowline\n</tool_response>"}
        starts-with-bos: [{role: user, content: <|begin_of_text|>Name a knot.}]
    request: {messages: $messages}

  # Pre-tokenizers differ on digit groups, contractions, and runs of spaces or marks.
  word-splits:
    request:
      messages:
        - role: user
          content: "I'LL log 1234567890 at 59.0012N , we 've don't ... !!!???\n \n                 ======== camelCaseID x'S ."
  # What is left when a JavaScript client cuts a string in the middle of an emoji.
  half-surrogate:
    request: {messages: [{role: user, content: !from-json '"Rough sea \ud83c"'}]}
