# Long prompts. Routes cut them silently at 512, 2,048 or 4,096 tokens, drop old turns, cap lists and
# descriptions, and tokenize in chunks. Every line is numbered, so that a gap shows. All fit an 8k context.
define:
  user: {role: user, content: Sum up the day.}
  hours: 62
  log: !repeat
    times: $hours
    text: "Hour $n: wind southwest and steady, sea moderate, visibility good. One trawler came in, two yachts left, and the pilot boat stayed at the quay.\n"
  function: {name: read_log, description: Read the log., parameters: $parameters}
  parameters: {type: object, properties: {page: {type: integer, description: The page.}}}
  tools: [{type: function, function: $function}]
  # These two take their number from the !repeat that uses them.
  call: {id: !text "call0000$n", type: function, function: {name: read_log, arguments: !to-json {page: $n}}}
  result: {role: tool, tool_call_id: !text "call0000$n", content: !text "Page $n: nothing to report."}

cases:
  user:
    axes:
      hours: {600-tokens: 15, 6000-tokens: 145}
    request: {messages: [{role: user, content: $log}]}
  system:
    request: {messages: [{role: system, content: $log}, $user]}
  unbroken:
    request: {messages: [{role: user, content: !repeat {times: 60, text: "Skagerrak${n}Kattegat"}}]}
  # Multi-byte characters land on any chunk border.
  multi-byte:
    request: {messages: [{role: user, content: !repeat {times: 60, text: "潮🌊å港口⚓ø$n"}}]}
  parts:
    request: {messages: [{role: user, content: !repeat {times: 40, items: [{type: text, text: !text "Buoy $n."}]}}]}
  turns:
    define:
      history: !repeat
        times: 70
        items: [{role: user, content: !text "Is buoy $n lit?"}, {role: assistant, content: !text "Buoy $n is lit."}]
    request: {messages: [{role: system, content: You watch the buoys.}, ...$history, $user]}

  tools:
    request:
      messages: [$user]
      tools: !repeat
        times: 36
        items: [{type: function, function: {<<: $function, name: !text "read_log_$n"}}]
  description:
    define: {hours: 12}
    request: {messages: [$user], tools: [{type: function, function: {<<: $function, description: $log}}]}
  enum:
    define:
      parameters:
        type: object
        properties: {page: {type: string, enum: !repeat {times: 120, items: [!text "p$n"]}}}
    request: {messages: [$user], tools: $tools}
  # Small hash maps often keep their order by luck.
  properties:
    define:
      flag: {type: boolean}
      parameters:
        type: object
        properties:
          {zulu: $flag, alfa: $flag, yankee: $flag, bravo: $flag, xray: $flag, charlie: $flag, whiskey: $flag,
           delta: $flag, victor: $flag, echo: $flag, uniform: $flag, foxtrot: $flag, tango: $flag, golf: $flag,
           sierra: $flag, hotel: $flag, romeo: $flag, india: $flag, quebec: $flag, juliett: $flag}
    request: {messages: [$user], tools: $tools}

  steps:
    define:
      steps: !repeat
        times: 9
        items: [{role: assistant, content: "", reasoning_content: !text "Page $n is next.", tool_calls: [$call]}, $result]
    request: {messages: [$user, ...$steps], tools: $tools}
  # Past nine, so that ids sorted as text fall out of order.
  parallel-calls:
    define:
      results: !repeat {times: 12, items: [$result]}
    request:
      messages: [$user, {role: assistant, content: "", tool_calls: !repeat {times: 12, items: [$call]}}, ...$results]
      tools: $tools
  exchange:
    define: {n: 1, hours: 30}
    request:
      messages:
        - $user
        - role: assistant
          content: ""
          reasoning_content: $log
          tool_calls: [{<<: $call, function: {name: read_log, arguments: !to-json {page: 1, match: $log}}}]
        - {<<: $result, content: $log}
      tools: $tools
