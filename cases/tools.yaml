# Which tools a request offers, `strict`, and `tool_choice`. Every request is valid and has plain string
# contents, so a server that renders tools as sent matches on all of them.
define:
  user: {role: user, content: "When is high tide at Stavern?"}
  parameters:
    type: object
    properties:
      port: {type: string, description: Name of the port.}
      days: {type: integer, description: How many days ahead.}
    required: [port]
    additionalProperties: $closed
  closed: $absent
  strict: $absent
  tide_function: {name: get_tide, description: Look up the tide table of a port., parameters: $parameters, strict: $strict}
  tide: {type: function, function: $tide_function}
  # Not in alphabetical order, so that sorting shows.
  several:
    - $tide
    - type: function
      function:
        name: book_berth
        description: Reserve a berth for the night.
        parameters:
          type: object
          properties: {vessel: {type: string, description: Name of the vessel.}}
          required: [vessel]
    - type: function
      function:
        name: wind_forecast
        description: Give the wind for a sea area.
        parameters: {type: object, properties: {area: {type: string, description: The sea area.}}}
  exchange:
    - $user
    - role: assistant
      content: ""
      tool_calls:
        - {id: Tq4xK9mW2, type: function, function: {name: get_tide, arguments: !to-json {port: Stavern}}}
    - {role: tool, tool_call_id: Tq4xK9mW2, content: High tide is at 14:05.}
  choices:
    absent: $absent
    auto: auto
    none: none
    required: required
    named: {type: function, function: {name: get_tide}}
  with_function: {messages: [$user], tools: [{type: function, function: $function}]}

cases:
  none:
    request: {messages: [{role: user, content: "Which tools do you have?"}]}
  one:
    request: {messages: [$user], tools: [$tide]}
  several:
    request: {messages: [$user], tools: $several}
  system:
    request: {messages: [{role: system, content: You are the duty officer.}, $user], tools: [$tide]}
  exchange:
    request: {messages: $exchange, tools: [$tide]}

  no-description:
    define: {function: {name: get_tide, parameters: $parameters}}
    request: $with_function
  no-parameters:
    define: {function: {name: get_tide, description: Look up the tide here and now.}}
    request: $with_function
  name-only:
    define: {function: {name: get_tide}}
    request: $with_function

  unknown-keys:
    axes:
      tool:
        function: {type: function, function: {<<: $tide_function, x-owner: pilotage, version: 2}}
        tool: {<<: $tide, cache_control: {type: ephemeral}}
        # Gemma's template prints `response`; transformers writes `return` for Python functions.
        response: {type: function, function: {<<: $tide_function, response: {type: object, description: The table.}}}
        return: {type: function, function: {<<: $tide_function, return: {type: string, description: The table.}}}
    request: {messages: [$user], tools: [$tool]}

  # `strict` absent is tools/one and tools/choice/*.
  strict:
    define: {closed: false}
    axes:
      strict: [true, false]
      choice: $choices
    request: {messages: [$user], tools: [$tide], tool_choice: $choice}
  strict-mixed:
    define: {closed: false, strict: true}
    request: {messages: [$user], tools: $several}

  choice:
    axes:
      choice: $choices
      tools: {one: [$tide], several: $several}
    request: {messages: [{role: user, content: "Can I enter Stavern at noon?"}], tools: $tools, tool_choice: $choice}
  choice-names-last:
    request: {messages: [$user], tools: $several, tool_choice: {type: function, function: {name: wind_forecast}}}
  choice-after-exchange:
    axes:
      choice:
        none: none
        required: required
        named-other: {type: function, function: {name: book_berth}}
    request: {messages: $exchange, tools: $several, tool_choice: $choice}
