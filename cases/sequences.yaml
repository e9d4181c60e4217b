# A request after another that resembles it. Render caches with too narrow a key, tokenizer prefix caches
# and state left over from the last request all show only on the second.
define:
  # Each case has a prefix of its own, so that only its own first request can warm a cache.
  system: {role: system, content: !text "You keep the log of a pilot boat. Volume: $id"}
  user: {role: user, content: "Who had the morning watch?"}
  answer: {role: assistant, content: Ingrid had it., reasoning_content: The rota names Ingrid.}
  plain: {messages: [$system, $user]}
  function:
    name: read_rota
    description: Read the watch rota.
    parameters: {type: object, properties: {day: {type: integer, description: Day of the month., default: 1}}}
  offer: {<<: $plain, tools: [{type: function, function: $function}]}
  call:
    role: assistant
    content: ""
    tool_calls: [{id: Rr2oT5aW8, type: function, function: {name: read_rota, arguments: !to-json {day: 3}}}]
  result: {role: tool, tool_call_id: Rr2oT5aW8, content: Ingrid}

cases:
  after-plain:
    axes:
      second:
        same: $plain
        other-question: {messages: [$system, {role: user, content: "Who has the night watch?"}]}
        next-turn: {messages: [$system, $user, $answer, {role: user, content: "And after her?"}]}
        other-role: {messages: [{<<: $system, role: user}, $user]}
        trailing-space: {messages: [$system, {role: user, content: "Who had the morning watch? "}]}
        tools-added: $offer
        thinking-off: {<<: $plain, chat_template_kwargs: {enable_thinking: false}}
        effort: {<<: $plain, reasoning_effort: low}
    after: [$plain]
    request: $second

  plain-after:
    axes:
      first:
        tools: $offer
        kwargs: {<<: $plain, chat_template_kwargs: {enable_thinking: false, date_string: 14 Mar 2026}}
        prefill: {messages: [$system, $user, {role: assistant, content: It was}], continue_final_message: true}
    after: [$first]
    request: $plain

  after-tools:
    axes:
      second:
        same: $offer
        choice-none: {<<: $offer, tool_choice: none}
        other-description: {<<: $plain, tools: [{type: function, function: {<<: $function, description: Read the old rota.}}]}
        # 1 and 1.0 are one key in a Python cache.
        equal-number:
          <<: $plain
          tools:
            - type: function
              function:
                <<: $function
                parameters: {type: object, properties: {day: {type: integer, description: Day of the month., default: 1.0}}}
    after: [$offer]
    request: $second

  # The cached prefix ends inside a word, where the longer text splits into other tokens.
  word-grows:
    after: [{messages: [$system, {role: user, content: Log the light}]}]
    request: {messages: [$system, {role: user, content: Log the lighthouses}]}
  # The last request drops reasoning that the one before it rendered.
  agent-loop:
    define: {thinking_call: {<<: $call, reasoning_content: The rota will say.}}
    after:
      - $offer
      - {<<: $offer, messages: [$system, $user, $thinking_call, $result]}
    request:
      <<: $offer
      messages: [$system, $user, $thinking_call, $result, $answer, {role: user, content: "And after her?"}]
