# Numbers that JSON libraries and template engines parse or print differently. Each set is tried in a
# schema and in replayed arguments, both bare and nested, since templates print the two by different means.
define:
  user: {role: user, content: Set the autopilot.}
  sets:
    whole-floats: {default: 1.0, examples: [100.0, -3.0, 0.0]}
    trailing-zeros: {default: 2.50, examples: [0.100, 10.000]}
    exponents: {default: 1e3, examples: [1E+2, 2.5e-3]}
    # Languages switch to exponents at different sizes, and pad them differently.
    small: {default: 0.00001, examples: [1e-7, 0.0001, 5e-324]}
    large: {default: 1e16, examples: [1e21, 1000000, 123456789.5, 1.7976931348623157e308]}
    negative-zero: {default: -0.0, examples: [-0, -7]}
    precise: {default: 0.30000000000000004, examples: [0.1, 3.14159265358979323846, 16777217.0]}
    past-double: {default: 9007199254740993, examples: [2147483648, -9223372036854775808, 18446744073709551615]}
    thirty-digits: {default: 123456789012345678901234567890, examples: [-18446744073709551617]}
    overflow: {default: 1e400, examples: [1e-400]}

cases:
  schema:
    axes: {numbers: $sets}
    request:
      messages: [$user]
      tools:
        - type: function
          function:
            name: set_autopilot
            description: Set the gain of the autopilot.
            parameters: {type: object, properties: {gain: {type: number, <<: $numbers}}}

  arguments:
    axes: {numbers: $sets}
    request:
      messages:
        - $user
        - role: assistant
          content: ""
          tool_calls:
            - {id: Ap9dF4kS1, type: function, function: {name: set_autopilot, arguments: !to-json $numbers}}
        - {role: tool, tool_call_id: Ap9dF4kS1, content: !to-json $numbers}
