# How the prompt ends: with a generation prompt, without one, or inside a prefilled assistant turn.
define:
  user: {role: user, content: Name three knots.}
  prefill: {role: assistant, content: "Bowline, clove hitch and"}
  continue: {continue_final_message: true, add_generation_prompt: false}
  call: {id: Kn4oT8sA2, type: function, function: {name: list_knots, arguments: !to-json {count: 3}}}

cases:
  continue:
    axes:
      last:
        text: $prefill
        empty: {role: assistant, content: ""}
        trailing-space: {role: assistant, content: "Bowline, "}
        padded: {role: assistant, content: "\n1. Bowline\n"}
        # It also occurs earlier in the prompt, where a search for the cut can land.
        repeats-user: {role: assistant, content: Name}
        parts: {role: assistant, content: [{type: text, text: "Bowline,"}, {type: text, text: " clove"}]}
        open-think: {role: assistant, content: "<think>\nSailors use"}
        closed-think: {role: assistant, content: "<think>\nEasy.\n</think>\n\nBowline"}
        reasoning: {<<: $prefill, reasoning_content: Pick common ones.}
        tool-call: {role: assistant, content: Looking., tool_calls: [$call]}
        user: {role: user, content: Start with the}
    request: {messages: [$user, $last], <<: $continue}
  continue-thinking:
    axes:
      thinking: [true, false]
    request:
      messages: [$user, $prefill]
      <<: $continue
      chat_template_kwargs: {enable_thinking: $thinking, thinking: $thinking}
  continue-after-result:
    request:
      messages:
        - $user
        - {role: assistant, content: "", tool_calls: [$call]}
        - {role: tool, tool_call_id: Kn4oT8sA2, content: "bowline, clove hitch, sheet bend"}
        - $prefill
      <<: $continue

  flags:
    axes:
      flags:
        continue-alone: {continue_final_message: true}
        contradictory: {continue_final_message: true, add_generation_prompt: true}
        closed: {add_generation_prompt: false}
        echo: {echo: true}
    request: {messages: [$user, $prefill], <<: $flags}
  # DeepSeek and Mistral mark a prefill with `prefix`, Kimi and Qwen with `partial`.
  marked:
    axes:
      mark: {prefix: {prefix: true}, partial: {partial: true}}
    request: {messages: [$user, {<<: [$prefill, $mark]}]}

  generation-prompt:
    axes:
      flags:
        "true": {add_generation_prompt: true}
        "false": {add_generation_prompt: false}
        in-kwargs: {chat_template_kwargs: {add_generation_prompt: false}}
    request: {messages: [$user], <<: $flags}
