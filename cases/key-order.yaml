# The same request with its keys in another order, at every level. The token count often stays the same.
#
# SGLang 0.5.20 caches renders under a key that ignores key order. Each case therefore asks its own
# question, and only the `cache/` sequences meet an earlier render.
define:
  user: {role: user, content: !text "When is high tide at Stavern? Reference: $id"}
  # Each level has a usual order, which a case replaces.
  tool: {type: function, function: $function}
  function: {name: get_tide, description: $about, parameters: $schema}
  about: Look up the tide table of a port.
  schema: {type: object, properties: $properties, required: [port]}
  properties: {port: $port, days: $days, unit: $unit}
  port: {type: string, description: Name of the port.}
  days: {type: integer, description: How many days ahead.}
  unit: {type: string, description: Unit of height., enum: [metres, feet]}
  arguments: {port: Stavern, days: 2, unit: metres}
  call: {id: Tq4xK9mW2, type: function, function: {name: get_tide, arguments: !to-json $arguments}}
  result: {role: tool, tool_call_id: Tq4xK9mW2, content: High tide is at 14:05.}

  offer: {messages: [$user], tools: [$tool]}
  replay: {messages: [$user, {role: assistant, content: "", tool_calls: [$call]}, $result], tools: [$tool]}

cases:
  request:
    request: {tools: [$tool], tool_choice: auto, messages: [$user]}
  message:
    request: {messages: [{content: !text "Is the tide rising? Reference: $id", role: user}], tools: [$tool]}
  tool:
    define: {tool: {function: $function, type: function}}
    request: $offer

  function:
    axes:
      function:
        name-parameters-description: {name: get_tide, parameters: $schema, description: $about}
        description-name-parameters: {description: $about, name: get_tide, parameters: $schema}
        description-parameters-name: {description: $about, parameters: $schema, name: get_tide}
        parameters-name-description: {parameters: $schema, name: get_tide, description: $about}
        parameters-description-name: {parameters: $schema, description: $about, name: get_tide}
        strict-first: {strict: false, name: get_tide, description: $about, parameters: $schema}
        # What SGLang's typed model writes: the control for the rest.
        sorted: {description: $about, name: get_tide, parameters: $schema, strict: false}
    request: $offer

  schema:
    axes:
      schema:
        sorted: {properties: $properties, required: [port], type: object}
        reversed: {required: [port], properties: $properties, type: object}
    request: $offer

  properties:
    axes:
      properties:
        sorted: {days: $days, port: $port, unit: $unit}
        required-last: {unit: $unit, days: $days, port: $port}
        # Byte order and case-blind order disagree.
        mixed-case: {port: $port, Unit: $unit, days: $days, _draft: $days}
        # JavaScript moves keys that look like integers to the front, in numeric order.
        numeric: {port: $port, "10": $days, "2": $days}
    request: $offer

  property:
    axes:
      unit:
        sorted: {description: Unit of height., enum: [metres, feet], type: string}
        enum-first: {enum: [metres, feet], type: string, description: Unit of height.}
        nested:
          properties: {symbol: {description: Short form., type: string}, factor: {type: number}}
          type: object
          description: Unit of height.
        items: {items: {enum: [metres, feet], type: string}, description: Units of height., type: array}
    request: $offer

  arguments:
    axes:
      arguments:
        as-schema: {port: Stavern, days: 2, unit: metres}
        sorted: {days: 2, port: Stavern, unit: metres}
        reversed: {unit: metres, days: 2, port: Stavern}
        nested: {port: {name: Stavern, country: Norway}, days: [{to: 3, from: 1}]}
        numeric: {port: Stavern, "10": 1, "2": 3}
    request: $replay
  call:
    define:
      call: {function: {arguments: !to-json $arguments, name: get_tide}, type: function, id: Tq4xK9mW2}
      result: {content: High tide is at 14:05., tool_call_id: Tq4xK9mW2, role: tool}
    request: $replay

  # The usual order first, then another. A cache that ignores order answers the second with the first.
  cache/tool:
    after: [$offer]
    request: {messages: [$user], tools: [{function: $function, type: function}]}
  cache/function:
    after: [$offer]
    request:
      messages: [$user]
      tools: [{type: function, function: {parameters: $schema, name: get_tide, description: $about}}]
  cache/schema:
    define: {other: {required: [port], properties: $properties, type: object}}
    after: [$offer]
    request: &other-schema
      messages: [$user]
      tools: [{type: function, function: {name: get_tide, description: $about, parameters: $other}}]
  cache/properties:
    define: {other: {type: object, properties: {unit: $unit, days: $days, port: $port}, required: [port]}}
    after: [$offer]
    request: *other-schema
  cache/property:
    define:
      other:
        type: object
        properties: {port: {description: Name of the port., type: string}, days: $days, unit: $unit}
        required: [port]
    after: [$offer]
    request: *other-schema
  cache/arguments:
    after: [$replay]
    request:
      messages:
        - $user
        - role: assistant
          content: ""
          tool_calls:
            - <<: $call
              function: {name: get_tide, arguments: !to-json {unit: metres, days: 2, port: Stavern}}
        - $result
      tools: [$tool]
