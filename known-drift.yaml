# Drift between SGLang's chat route and the model's own template, on the default families and releases.
# It is this repository's own list: a project that uses route-parity accepts nothing until its own file says so.
known:

  # A call with missing, empty or unparsable arguments gains null or `{}` for them.
  - cause: arguments-default-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # An integer beyond 64 bits in a call's arguments becomes a float, and loses digits.
  - cause: big-integer-as-float
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A render cache served the prompt of an earlier request that differs only in key order.
  - cause: cache-ignores-key-order
    families: [qwen3.5, qwen3.6, qwen3.8, glm-5.3]
    releases: [0.5.20]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # `continue_final_message` is ignored: the last message is closed and a new turn opens.
  - cause: continuation-ignored
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A tool gains `"defer_loading": null`.
  - cause: defer-loading-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.20, 0.5.23]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # A tool's `defer_loading` is repeated inside its function.
  - cause: defer-loading-copied
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # A tool without a description gains a null or empty one.
  - cause: description-default-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # `developer` reaches the template as it is, not as `system`.
  - cause: developer-not-folded
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # `reasoning_effort` also sets `enable_thinking`: off for "none", on for the rest.
  - cause: effort-switches-thinking
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # `tools: []` reaches the template as no tools at all.
  - cause: empty-tools-dropped
    families: [llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own handling of tools.

  # A function's keys are rendered in the route's order, not the request's.
  - cause: function-keys-reordered
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.10.post1, 0.5.20]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # A message's keys that are null are left out.
  - cause: null-message-keys-dropped
    families: [llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A tool's keys that are null are left out.
  - cause: null-tool-keys-dropped
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.23, 1.0.1]
    reason: SGLang's own handling of tools.

  # Content parts that are not plain text are lost or become plain text.
  - cause: other-parts-dropped
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A tool without parameters gains null or empty ones.
  - cause: parameters-default-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # A message's text parts are joined with white space.
  - cause: parts-joined-differently
    families: [qwen3, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A message's text parts reach the template as a list.
  - cause: parts-not-joined
    families: [gemma-4]
    releases: [0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # The message to continue is tokenized by itself, so the tokens at the seam differ.
  - cause: prefill-encoded-apart
    families: [qwen3, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # The message to continue is tokenized by itself, so the tokens at the seam differ.
  - cause: prefill-encoded-apart
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, llama-3.1]
    releases: [0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # Replayed `reasoning` reaches the template as `reasoning_content`, or the other way round.
  - cause: reasoning-field-renamed
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3]
    releases: [1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # The request's `reasoning` object sets the template's switches.
  - cause: reasoning-object-read
    families: [qwen3.8, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # Only one route refuses a value in a call's arguments, such as NaN or 1e999.
  - cause: refuses-argument-values
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses a replayed call with empty arguments.
  - cause: refuses-empty-arguments
    families: [qwen3, qwen3.8, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses this value of `logprobs`.
  - cause: refuses-logprobs
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses arguments that are not a JSON object.
  - cause: refuses-malformed-arguments
    families: [qwen3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses a further field of a message, such as its reasoning or name.
  - cause: refuses-message-fields
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses a message with null, missing or empty content.
  - cause: refuses-missing-content
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses this value of `n`.
  - cause: refuses-n
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses this value of `parallel_tool_calls`.
  - cause: refuses-parallel-tool-calls
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses this value of `reasoning_effort`.
  - cause: refuses-reasoning-effort
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses this value of `stream`.
  - cause: refuses-stream
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses a tool's value of `strict`.
  - cause: refuses-strict-value
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses this value of `tool_choice`.
  - cause: refuses-tool-choice
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses a tool's parameter schema.
  - cause: refuses-tool-schema
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses a tool that is not a wrapped function.
  - cause: refuses-tool-shape
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # Only one route refuses a conversation that ends with an assistant message.
  - cause: refuses-trailing-assistant
    families: [glm-5]
    releases: [0.5.10.post1]
    reason: This release's GLM reasoning parser fails on a continued message.

  # Only one route refuses a role that the chat API does not have.
  - cause: refuses-unknown-role
    families: [qwen3, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang checks requests more strictly than a template does.

  # A tool result's parts are joined with white space.
  - cause: result-parts-joined-differently
    families: [qwen3, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A tool result's parts are joined with white space.
  - cause: result-parts-joined-differently
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A tool result's parts reach the template as a list.
  - cause: result-parts-not-joined
    families: [glm-5]
    releases: [0.5.10.post1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A role is turned to lower case.
  - cause: role-lowercased
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # An integer beyond 64 bits in a tool's schema becomes a float, and loses digits.
  - cause: schema-integer-as-float
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # Type names such as `str` and `int32` become JSON Schema's.
  - cause: schema-types-renamed
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own handling of tools.

  # A tool without `strict` gains a default for it.
  - cause: strict-default-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1, 0.5.20]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # The request's `thinking` object sets the template's switches.
  - cause: thinking-object-read
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5]
    releases: [1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # An assistant message's thinking parts reach the template as `reasoning_content`.
  - cause: thinking-parts-as-reasoning
    families: [qwen3, glm-5, glm-5.3, gemma-4]
    releases: [1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # A tool's `type` is put before its `function`.
  - cause: tool-keys-reordered
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # A named `tool_choice` renders that tool alone.
  - cause: tool-list-narrowed
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # A tool gains `"type": "function"`.
  - cause: tool-type-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook cures.

  # A final assistant message becomes a user turn.
  - cause: trailing-assistant-as-user
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # Keys that the route's message model does not know, such as `reasoning` or `thinking`, are lost.
  - cause: unknown-message-keys-dropped
    families: [gemma-4]
    releases: [0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook leaves.

  # Keys that the route's tool model does not know are lost.
  - cause: unknown-tool-keys-dropped
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    reason: SGLang's own behaviour, which the as-sent hook cures.
