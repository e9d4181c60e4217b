# Tool lists and tool choices at and past the edge of OpenAI's format.
define:
  user: {role: user, content: "How deep is the channel?"}
  parameters: {type: object, properties: {buoy: {type: string, description: The nearest buoy.}}}
  function: {name: sound_depth, description: Measure the depth of water., parameters: $parameters}
  depth: {type: function, function: $function}
  light:
    type: function
    function: {name: read_light, description: Identify a lighthouse., parameters: $parameters}

cases:
  list:
    axes:
      tools:
        "null": null
        empty: []
        same-name: [$depth, {type: function, function: {<<: $function, description: Read the charted depth.}}]
        no-type: [{function: $function}]
        built-in: [{type: web_search}, $depth]
        custom: [{type: custom, custom: {name: run_sql, description: Query the chart database.}}]
    request: {messages: [$user], tools: $tools}

  function:
    axes:
      changed:
        null-description: {<<: $function, description: null}
        empty-description: {<<: $function, description: ""}
        null-parameters: {<<: $function, parameters: null}
        empty-parameters: {<<: $function, parameters: {}}
        null-strict: {<<: $function, strict: null}
        # A route that makes strict schemas valid adds `required` and `additionalProperties`.
        strict-open-schema: {<<: $function, strict: true}
        dotted-name: {<<: $function, name: mcp__harbour.Charts.sound-depth}
        unusual-name: {<<: $function, name: "lodd dybde/måling:2"}
        long-name: {<<: $function, name: measure_the_depth_of_water_under_the_keel_at_the_nearest_buoy_in_the_channel}
        # Llama and gpt-oss have built-in tools of such names.
        reserved-name: {<<: $function, name: python}
    request: {messages: [$user], tools: [{type: function, function: $changed}]}

  deferred:
    axes:
      tool:
        on-tool: {<<: $light, defer_loading: true}
        on-function: {type: function, function: {<<: $function, name: read_light, defer_loading: true}}
    request: {messages: [$user], tools: [$depth, $tool]}
  deferred-then-referenced:
    request:
      messages:
        - $user
        - role: assistant
          content: ""
          tool_calls: [{id: Sd5gB1nR7, type: function, function: {name: sound_depth, arguments: "{}"}}]
        - {role: tool, tool_call_id: Sd5gB1nR7, content: [{type: tool_reference, name: read_light}]}
      tools: [$depth, {<<: $light, defer_loading: true}]

  on-message:
    axes:
      tools: {alone: $absent, with-others: [$depth]}
    request:
      messages: [{role: system, content: You are a pilot., tools: [$light]}, $user]
      tools: $tools

  choice:
    axes:
      choice:
        "null": null
        missing-tool: {type: function, function: {name: drop_anchor}}
        flat: {type: function, name: read_light}
        allowed-tools:
          type: allowed_tools
          allowed_tools: {mode: auto, tools: [{type: function, function: {name: read_light}}]}
    request: {messages: [$user], tools: [$depth, $light], tool_choice: $choice}
  choice-without-tools:
    axes:
      choice: [auto, required]
    request: {messages: [$user], tool_choice: $choice}
  parallel:
    axes:
      parallel: [true, false]
    request: {messages: [$user], tools: [$depth, $light], parallel_tool_calls: $parallel}

  # Templates put the tools in the system turn or in the first or last user turn.
  placement:
    axes:
      messages:
        later-turn: [$user, {role: assistant, content: Four metres.}, {role: user, content: "And at the bar?"}]
        empty-system: [{role: system, content: ""}, $user]
        system-parts: [{role: system, content: [{type: text, text: You are a pilot.}]}, $user]
        user-parts: [{role: user, content: [{type: text, text: How deep}, {type: text, text: " is it?"}]}]
    request: {messages: $messages, tools: [$depth]}

  legacy-functions:
    axes:
      call: {absent: $absent, named: {name: sound_depth}}
    request: {messages: [$user], functions: [$function], function_call: $call}
