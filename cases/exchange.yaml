# Replayed tool calls and their results, in every shape. Each part has a usual form, which a case replaces.
define:
  user: {role: user, content: "When is the next ferry to Hvaler?"}
  follow_up: {role: user, content: "And the one after?"}
  answer: {role: assistant, content: It leaves at 10:40.}
  tools:
    - type: function
      function:
        name: next_ferry
        description: Find the next departure.
        parameters:
          type: object
          properties:
            to: {type: string, description: The destination.}
            cars: {type: integer, description: How many cars.}
          required: [to]
    - type: function
      function:
        name: fare
        description: Give the price of a ticket.
        parameters: {type: object, properties: {to: {type: string, description: The destination.}}}

  # Mistral's templates take only ids of nine letters and digits.
  call_id: Nf6tY3eZ0
  arguments: !to-json {to: Hvaler, cars: 1}
  function: {name: next_ferry, arguments: $arguments}
  call: {id: $call_id, type: function, function: $function}
  said: ""
  turn: {role: assistant, content: $said, tool_calls: [$call]}
  output: Departure at 10:40.
  result: {role: tool, tool_call_id: $call_id, content: $output}
  messages: [$user, $turn, $result]
  request: {messages: $messages, tools: $tools}

  fare_call: {id: Bf1uI5oP7, type: function, function: {name: fare, arguments: !to-json {to: Hvaler}}}
  fare_turn: {role: assistant, content: "", tool_calls: [$fare_call]}
  fare_result: {role: tool, tool_call_id: Bf1uI5oP7, content: 95 kroner}
  both: {role: assistant, content: $said, tool_calls: [$call, $fare_call]}

cases:
  flow:
    axes:
      messages:
        answered: [$user, $turn, $result, $answer, $follow_up]
        two-steps: [$user, $turn, $result, $fare_turn, $fare_result]
        two-rounds: [$user, $turn, $result, $answer, $follow_up, $fare_turn, $fare_result]
        user-after-result: [$user, $turn, $result, $follow_up]
        system-after-result: [$user, $turn, $result, {role: system, content: One call is left.}]
        user-before-result: [$user, $turn, $follow_up, $result]
        text-then-call: [$user, {role: assistant, content: I will check.}, $turn, $result]
        calls-in-two-turns: [$user, $turn, $fare_turn, $result, $fare_result]
        never-answered: [$user, $turn, $follow_up]
        call-last: [$user, $turn]
        answer-last: [$user, $turn, $result, $answer]
        no-user: [{role: system, content: Watch the ferries.}, $turn, $result]
    request: $request

  parallel:
    axes:
      messages:
        in-order: [$user, $both, $result, $fare_result]
        out-of-order: [$user, $both, $fare_result, $result]
        one-missing: [$user, $both, $fare_result]
        answered: [$user, {<<: $both, content: I will check both.}, $result, $fare_result, $answer, $follow_up]
        identical-calls: [$user, {<<: $turn, tool_calls: [$call, {<<: $call, id: Bf1uI5oP7}]}, $result, $fare_result]
        shared-id:
          - $user
          - {<<: $turn, tool_calls: [$call, {<<: $fare_call, id: $call_id}]}
          - $result
          - {<<: $fare_result, tool_call_id: $call_id}
        indexed:
          - $user
          - {<<: $turn, tool_calls: [{index: 1, <<: $call}, {index: 0, <<: $fare_call}]}
          - $result
          - $fare_result
    request: $request

  # The text of the turn that calls.
  said:
    axes:
      said:
        absent: $absent
        "null": null
        text: I will check.
        blank: "\n\n"
        no-parts: []
        parts: [{type: text, text: One moment.}, {type: text, text: I will check.}]
    request: $request

  arguments:
    axes:
      arguments:
        absent: $absent
        "null": null
        empty-string: ""
        empty-object: "{}"
        object: {to: Hvaler, cars: 1}
        compact: '{"to":"Hvaler","cars":1}'
        indented: "\n{\n  \"to\" : \"Hvaler\",\n\t\"cars\": 1\n} "
        escaped: '{"to": "Skj\u00E6rhalden \/ \u0048valer \ud83c\udf0a"}'
        repeated-key: '{"to": "Hvaler", "cars": 1, "to": "Moss"}'
        literals: '{"to": null, "return": true, "pets": false, "cars": 0, "note": ""}'
        nested: '{"to": ["Hvaler", null, true], "party": {"adults": 2, "dog": false, "name": "O''Neil"}, "via": [], "extra": {}}'
        # Strings that a route may take for what they look like, and values against the schema's type.
        lookalikes: '{"to": 7, "cars": "2", "return": "true", "note": "null", "filter": "{\"deck\":1}"}'
        odd-keys: '{"items": 1, "name": "x", "arguments": {"to": "Moss"}, "sea state": "calm", "på": 2, "": 3}'
        twice-encoded: !to-json '{"to": "Hvaler"}'
        array: '["Hvaler", 1]'
        json-null: "null"
        cut-off: '{"to": "Hva'
        nan: '{"to": "Hvaler", "cars": NaN}'
    request: $request

  ids:
    axes:
      call_id:
        absent: $absent
        empty: ""
        short: "0"
        openai: call_8RkT2mVx5QwLp0ZbN7cYdH3s
        kimi: functions.next_ferry:0
        long: chatcmpl-tool-5f0c2a9e-41d7-4b6a-9c38-e27b1d80a4f6|fc_01
    request: $request
  id-reused:
    define:
      messages:
        - $user
        - $turn
        - $result
        - {<<: $fare_turn, tool_calls: [{<<: $fare_call, id: $call_id}]}
        - {<<: $fare_result, tool_call_id: $call_id}
    request: $request

  call:
    axes:
      call:
        no-type: {id: $call_id, function: $function}
        extra-keys: {index: 0, id: $call_id, type: function, function: $function, extra_content: {signature: c2ln}}
        undeclared-tool: {id: $call_id, type: function, function: {<<: $function, name: timetable.look-up}}
    request: $request

  result:
    axes:
      result:
        named: {role: tool, tool_call_id: $call_id, name: next_ferry, content: $output}
        named-otherwise: {role: tool, tool_call_id: $call_id, name: fare, content: $output}
        name-for-id: {role: tool, name: next_ferry, content: $output}
        wrong-id: {role: tool, tool_call_id: Xx0xX0xX0, content: $output}
        error-flag: {role: tool, tool_call_id: $call_id, content: Timed out., is_error: true}
        in-user-turn: {role: user, content: [{type: tool_result, tool_use_id: $call_id, content: $output}]}
    request: $request
  # Null, empty and text-part results are in content.yaml.
  output:
    axes:
      output:
        json-array: '[{"time":"10:40","full":false}, {"time":"11:40","full":null}]'
        digits: "0040"
        object: {time: "10:40", full: false}
        objects: [{time: "10:40"}, {output: "11:40"}]
    request: $request

  tools-withdrawn:
    axes:
      tools: {absent: $absent, empty: []}
    request: $request
  legacy-function-call:
    request:
      messages:
        - $user
        - {role: assistant, content: null, function_call: $function}
        - {role: function, name: next_ferry, content: $output}
  # Gemma's own format keeps the results on the turn that called.
  results-on-turn:
    define:
      messages: [$user, {<<: $turn, tool_responses: [{name: next_ferry, response: {time: "10:40"}}]}, $follow_up]
    request: $request
