# The shapes of `content`, and the other fields of a message, for each role.
define:
  system: {role: system, content: You are the duty officer of a small harbour.}
  user: {role: user, content: "Is the fuel dock open?"}
  assistant: {role: assistant, content: It is open until six.}
  follow_up: {role: user, content: "Does it sell diesel?"}
  first: {type: text, text: The swell is two metres.}
  second: {type: text, text: Visibility is poor.}
  call:
    role: assistant
    content: ""
    tool_calls: [{id: Fd3sH8jL6, type: function, function: {name: dock_status, arguments: !to-json {dock: fuel}}}]
  # A conversation around one message of each role, which takes `$fields`.
  places:
    system: [{role: system, <<: $fields}, $user]
    user: [{role: user, <<: $fields}]
    assistant: [$user, {role: assistant, <<: $fields}, $follow_up]
    tool: [$user, $call, {role: tool, tool_call_id: Fd3sH8jL6, <<: $fields}]

cases:
  shape:
    define: {fields: {content: $content}}
    axes:
      content:
        absent: $absent
        "null": null
        empty: ""
        blank: " \n"
        no-parts: []
        one-part: [$first]
        two-parts: [$first, $second]
      messages: $places
    request: {messages: $messages}

  parts:
    axes:
      content:
        empty-between: [$first, {type: text, text: ""}, $second]
        # Some routes and templates trim each part, others the whole.
        padded: [{type: text, text: " Swell:\n"}, {type: text, text: "\n two metres "}]
        bare-strings: [The swell is two metres., Visibility is poor.]
        input-text: [{type: input_text, text: The swell is two metres.}]
        cache-control: [{<<: $first, cache_control: {type: ephemeral}}, $second]
        unknown-type: [$first, {type: chart_note, text: Wreck at the entrance.}]
    request: {messages: [{role: user, content: $content}]}
  developer-parts:
    request: {messages: [{role: developer, content: [$first, $second]}, $user]}
  parts-everywhere:
    request:
      messages:
        - {role: system, content: [$first]}
        - {role: user, content: [$second, $first]}
        - $assistant
        - {role: user, content: [$second]}
  empty-user-in-history:
    request: {messages: [$system, {role: user, content: ""}, $assistant, $follow_up]}

  name:
    define: {fields: {content: The swell is two metres., name: dock_status}}
    axes:
      messages: $places
    request: {messages: $messages}

  # What clients send back when they replay a reply object whole.
  replayed:
    axes:
      assistant_fields:
        nulls:
          {name: null, refusal: null, audio: null, function_call: null, tool_calls: null, reasoning_content: null}
        no-calls: {tool_calls: [], annotations: []}
        refusal: {content: null, refusal: I cannot share that.}
        refusal-part: {content: [{type: refusal, refusal: I cannot share that.}]}
        output-text: {content: [{type: output_text, text: It is open until six., annotations: []}]}
        phase: {phase: commentary}
    request: {messages: [$user, {<<: [$assistant_fields, $assistant]}, $follow_up]}

  # Keys that only some templates read, and that typed routes drop.
  extra-keys:
    request:
      messages:
        - {<<: $system, current_date: "2026-03-14", id: m1}
        - {<<: $user, timestamp: "2026-03-14T09:26:00Z", metadata: {channel: vhf}}
        - {<<: $assistant, recipient: user, end_turn: true, weight: 0}
        - $follow_up
