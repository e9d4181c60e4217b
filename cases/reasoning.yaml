# Reasoning that a client sends back. Most templates keep it inside a running tool cycle and drop it from
# finished turns, so each spelling is tried in both.
define:
  user: {role: user, content: "Can a 2 m draught cross the bar?"}
  follow_up: {role: user, content: "What about at low water?"}
  thought: The bar has 2.6 m at half tide.
  said: "Yes, from half tide."
  call: {id: Cb8wE2rT4, type: function, function: {name: bar_depth, arguments: !to-json {tide: half}}}
  result: {role: tool, tool_call_id: Cb8wE2rT4, content: 2.6 m}
  tools:
    - type: function
      function:
        name: bar_depth
        description: Give the depth over the bar.
        parameters: {type: object, properties: {tide: {type: string, description: State of the tide.}}}
  # Each turn has its own marker, to show which ones survive.
  two_cycles:
    - {role: system, content: You are a pilot.}
    - $user
    - {role: assistant, content: "", reasoning_content: First thought., tool_calls: [$call]}
    - $result
    - {role: assistant, content: $said, reasoning_content: Second thought.}
    - $follow_up
    - {role: assistant, content: null, reasoning_content: Third thought., tool_calls: [{<<: $call, id: Dg5hJ7kM9}]}
    - {role: tool, tool_call_id: Dg5hJ7kM9, content: 1.1 m}
    - {role: assistant, content: "", reasoning_content: Fourth thought., tool_calls: [{<<: $call, id: Eh3nB6vC1}]}
    - {role: tool, tool_call_id: Eh3nB6vC1, content: 1.2 m}

cases:
  spelling:
    axes:
      fields:
        reasoning-content: {content: $said, reasoning_content: $thought}
        reasoning: {content: $said, reasoning: $thought}
        thinking: {content: "", thinking: $thought}
        both-differ: {content: $said, reasoning: The chart says otherwise., reasoning_content: $thought}
        empty: {content: $said, reasoning_content: ""}
        no-answer: {content: null, reasoning_content: $thought}
        inline: {content: !text "<think>\n$thought\n</think>\n\n$said"}
        inline-unopened: {content: !text "$thought</think>$said"}
        inline-and-field: {content: !text "<think>Check the chart.</think>$said", reasoning_content: $thought}
        part: {content: [{type: thinking, thinking: $thought}, {type: text, text: $said}]}
      request:
        finished: {messages: [$user, {role: assistant, <<: $fields}, $follow_up]}
        in-cycle: {messages: [$user, {role: assistant, <<: $fields, tool_calls: [$call]}, $result], tools: $tools}
    request: $request

  rare-spelling:
    axes:
      fields:
        empty-beside-reasoning: {content: "", reasoning_content: "", reasoning: $thought}
        null-beside-reasoning: {content: "", reasoning_content: null, reasoning: $thought}
        details: {content: "", reasoning_details: [{type: reasoning.text, text: $thought}]}
        blocks: {content: "", thinking_blocks: [{type: thinking, thinking: $thought, signature: c2ln}]}
        inline-unclosed: {content: !text "<think>$thought"}
        gemma-channel: {content: !text "<|channel>thought\n$thought<channel|>$said"}
    request: {messages: [$user, {role: assistant, <<: $fields, tool_calls: [$call]}, $result], tools: $tools}

  # Each family names its own switch for past reasoning, so all are set together.
  retention:
    axes:
      kwargs:
        default: $absent
        keep: {preserve_thinking: true, clear_thinking: false, truncate_history_thinking: false, drop_thinking: false}
        drop: {preserve_thinking: false, clear_thinking: true, truncate_history_thinking: true, drop_thinking: true}
        thinking-on: {enable_thinking: true}
        thinking-off: {enable_thinking: false}
    request: {messages: $two_cycles, tools: $tools, chat_template_kwargs: $kwargs}
  cycles-finished:
    request:
      messages: [...$two_cycles, {role: assistant, content: No., reasoning_content: Fifth thought.}, $user]
      tools: $tools
  kept-without-tools:
    request:
      messages: [$user, {role: assistant, content: $said, reasoning_content: $thought}, $follow_up]
      chat_template_kwargs: {preserve_thinking: true, clear_thinking: false}
  last-turn:
    request: {messages: [$user, {role: assistant, content: $said, reasoning_content: $thought}]}
