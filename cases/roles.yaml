# The `developer` role, which the queued route renders as `system`. Other orders of roles are in turns.yaml.
define:
  developer: {role: developer, content: Give every time in UTC.}
  system: {role: system, content: You are the duty officer of a small harbour.}
  user: {role: user, content: "When does the lock open?"}
  assistant: {role: assistant, content: It opens at 06:30.}
  follow_up: {role: user, content: "And when does it close?"}
  tools:
    - type: function
      function:
        name: lock_hours
        description: Give the hours of a lock.
        parameters: {type: object, properties: {lock: {type: string, description: Name of the lock.}}}

cases:
  # One leading developer message, which every template can render as a system prompt.
  developer-first:
    request: {messages: [$developer, $user]}
  developer-turns:
    request: {messages: [$developer, $user, $assistant, $follow_up]}
  developer-tools:
    request: {messages: [$developer, $user], tools: $tools}
  developer-exchange:
    request:
      messages:
        - $developer
        - $user
        - role: assistant
          content: ""
          tool_calls:
            - {id: Lk7pQ2vN5, type: function, function: {name: lock_hours, arguments: !to-json {lock: east}}}
        - {role: tool, tool_call_id: Lk7pQ2vN5, content: 06:30 to 21:00}
      tools: $tools

  # Templates that allow only one leading system message refuse these.
  placed:
    axes:
      messages:
        after-system: [$system, $developer, $user]
        before-system: [$developer, $system, $user]
        twice: [$developer, {role: developer, content: Keep it short.}, $user]
        middle: [$user, $assistant, $developer, $follow_up]
        last: [$user, $developer]
        alone: [$developer]
    request: {messages: $messages}
