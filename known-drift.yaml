# Drift between SGLang's chat route and the model's own template, on the default families and releases.
# It is this repository's own list: a project that uses route-parity accepts nothing until its own file says so.
baseline: known-drift.baseline.jsonl
known:

  # A call's missing arguments become null, or any that are not a JSON object become `{}`.
  - cause: arguments-default-added
    families: [qwen3.5, qwen3.6, qwen3.8]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["missing becomes null; refused with HTTP 400: Can only get item pairs from a mapping."]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A call's missing arguments become null, or any that are not a JSON object become `{}`.
  - cause: arguments-default-added
    families: [qwen3, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["missing becomes null; the reference refuses with Object of type Undefined is not JSON serializable"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A call's missing arguments become null, or any that are not a JSON object become `{}`.
  - cause: arguments-default-added
    families: [gemma-4]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["missing becomes null; the reference refuses with chat_template: tool_calls[].function.arguments must be a JSON object (mapping), not a string. Deserialize arguments before passing to the template."]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A call's missing arguments become null, or any that are not a JSON object become `{}`.
  - cause: arguments-default-added
    families: [qwen3.5, qwen3.6, qwen3.8]
    releases: [0.5.10.post1]
    forms: ["only the request b5547b9f9b5c; refused with HTTP 500: Internal server error: Can only get item pairs from a mapping."]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A large integer in a call's arguments becomes a float, and loses digits.
  - cause: big-integer-as-float
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["beyond 64 bits"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A render cache served the prompt of an earlier request that differs only in key order.
  - cause: cache-ignores-key-order
    families: [qwen3.5, qwen3.6, qwen3.8, glm-5.3]
    releases: [0.5.20]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # `continue_final_message` is ignored: the last message is closed and a new turn opens.
  - cause: continuation-ignored
    families: [qwen3.5, qwen3.6, qwen3.8, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["the last role is \"assistant\" and its content [an object with type \"text\"]"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # `continue_final_message` is ignored: the last message is closed and a new turn opens.
  - cause: continuation-ignored
    families: [glm-5]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["the last role is \"assistant\" and its content [an object with type \"text\"]"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # `continue_final_message` is ignored: the last message is closed and a new turn opens.
  - cause: continuation-ignored
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["the last role is \"user\" and its content other text"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A tool gains `"defer_loading": null`.
  - cause: defer-loading-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.20, 0.5.23]
    forms: ["beside the function"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # A tool's `defer_loading` is repeated inside its function.
  - cause: defer-loading-copied
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # A tool without a description gains a null or empty one.
  - cause: description-default-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["null"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # `developer` reaches the template as it is, not as `system`.
  - cause: developer-not-folded
    families: [qwen3, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # `developer` reaches the template as it is, not as `system`.
  - cause: developer-not-folded
    families: [qwen3.5, qwen3.6, qwen3.8]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described; refused with HTTP 400: Unexpected message role."]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # `reasoning_effort` also sets `enable_thinking`: off for "none", on for the rest.
  - cause: effort-switches-thinking
    families: [qwen3, qwen3.5, qwen3.6, glm-5]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: [off]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # `reasoning_effort` also sets `enable_thinking`: off for "none", on for the rest.
  - cause: effort-switches-thinking
    families: [qwen3.8]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["off; the reference refuses with Unexpected reasoning effort none. Supported types are xhigh (default), medium, and low."]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # `reasoning_effort` also sets `enable_thinking`: off for "none", on for the rest.
  - cause: effort-switches-thinking
    families: [gemma-4]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: [on]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # `tools: []` reaches the template as no tools at all.
  - cause: empty-tools-dropped
    families: [llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own handling of tools."

  # A function's keys are rendered in the route's order, not the request's.
  - cause: function-keys-reordered
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3]
    releases: [0.5.10.post1, 0.5.20]
    forms: ["description, name, parameters, strict, defer_loading"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # A message's keys that are null are left out.
  - cause: null-message-keys-dropped
    families: [llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms:
      - "the key \"audio\"; the reference refuses with object of type 'NoneType' has no len()"
      - "the key \"function_call\"; the reference refuses with object of type 'NoneType' has no len()"
      - "the key \"name\"; the reference refuses with object of type 'NoneType' has no len()"
      - "the key \"reasoning_content\"; the reference refuses with object of type 'NoneType' has no len()"
      - "the key \"refusal\"; the reference refuses with object of type 'NoneType' has no len()"
      - "the key \"tool_calls\"; the reference refuses with object of type 'NoneType' has no len()"
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A tool's keys that are null are left out.
  - cause: null-tool-keys-dropped
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.23, 1.0.1]
    forms: ["the key \"strict\""]
    reason: "SGLang's own handling of tools."

  # Content parts that are not of type `text` are lost. Any `text` that they hold stays, unless it is thinking.
  - cause: other-parts-dropped
    families: [qwen3, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["[an object with type \"thinking\"]"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # Content parts that are not of type `text` are lost. Any `text` that they hold stays, unless it is thinking.
  - cause: other-parts-dropped
    families: [qwen3.5, qwen3.6, qwen3.8]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["[an object with type \"thinking\"]; the reference refuses with Unexpected item type in content."]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # Content parts that are not of type `text` are lost. Any `text` that they hold stays, unless it is thinking.
  - cause: other-parts-dropped
    families: [llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["[an object with type other text]"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A tool without parameters gains null or empty ones.
  - cause: parameters-default-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["null"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # A message's text parts are joined with white space.
  - cause: parts-joined-differently
    families: [qwen3, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["joined with \" \""]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A message's text parts reach the template as a list.
  - cause: parts-not-joined
    families: [gemma-4]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [glm-5]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [llama-3.1, glm-5.3]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described; the reference refuses with continue_final_message is set but the final message does not appear in the chat after applying the chat template! This can happen if the chat template deletes portions of"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [glm-5]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["as described; the reference refuses with continue_final_message is set but the final message does not appear in the chat after applying the chat template! This can happen if the chat template deletes portions of"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms:
      - "loses the key \"reasoning_content\""
      - "loses the key \"tool_calls\""
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [glm-5]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms:
      - "loses the key \"reasoning_content\""
      - "loses the key \"tool_calls\""
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is pasted after the generation prompt, even inside an open `<think>`.
  - cause: prefill-after-generation-prompt
    families: [llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["loses the key \"tool_calls\"; the reference refuses with continue_final_message is set but the final message does not appear in the chat after applying the chat template! This can happen if the chat template deletes portions of"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is tokenized by itself, so the tokens at the seam differ.
  - cause: prefill-encoded-apart
    families: [qwen3, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The message to continue is tokenized by itself, so the tokens at the seam differ.
  - cause: prefill-encoded-apart
    families: [qwen3.5, qwen3.6, qwen3.8]
    releases: [0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # Replayed `reasoning` reaches the template as `reasoning_content`.
  - cause: reasoning-field-renamed
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3]
    releases: [1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # The request's `reasoning` object sets the template's thinking switch and effort.
  - cause: reasoning-object-read
    families: [qwen3.8, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["sets the effort"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # Only one route refuses a value in a call's arguments, such as NaN or 1e999.
  - cause: refuses-argument-values
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["arguments is JSON with NaN or infinity; refused with HTTP 400: Assistant tool call function.arguments must be valid JSON."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a value in a call's arguments, such as NaN or 1e999.
  - cause: refuses-argument-values
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms:
      - "arguments is JSON with NaN or infinity; refused with HTTP 400: number is infinity when parsed as double: line … column … (char …)"
      - "arguments is JSON with NaN or infinity; refused with HTTP 400: unexpected character, expected a JSON value: line … column … (char …)"
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20]
    forms:
      - "content is [an object with type \"input_text\"] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder' (case-insensitive)."
      - "content is [an object with type \"text\", an object with type other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder' (case-insensitive)."
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.23, 1.0.1]
    forms:
      - "content is [an object with type \"input_text\"] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder', 'root' (case-insensitive)."
      - "content is [an object with type \"text\", an object with type other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder', 'root' (case-insensitive)."
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms:
      - "content is [an object with type \"input_text\"] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'developer', 'assistant', 'tool', or 'function' (case-insensitive)."
      - "content is [an object with type \"text\", an object with type other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'developer', 'assistant', 'tool', or 'function' (case-insensitive)."
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["content is [an object with type \"output_text\"] where role is \"assistant\"; refused with HTTP 400: string_type at messages.content: Input should be a valid string"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms:
      - "content is [an object with type \"refusal\"] where role is \"assistant\"; refused with HTTP 400: string_type at messages.content: Input should be a valid string"
      - "content is [an object] where role is \"tool\"; refused with HTTP 400: string_type at messages.content: Input should be a valid string"
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms:
      - "content is [an object with type \"text\", an object with type \"thinking\"] where role is \"assistant\" and there are calls; refused with HTTP 400: string_type at messages.content: Input should be a valid string"
      - "content is [an object with type \"text\", an object with type \"thinking\"] where role is \"assistant\"; refused with HTTP 400: string_type at messages.content: Input should be a valid string"
      - "content is [an object with type other text] where role is \"tool\"; refused with HTTP 400: string_type at messages.content: Input should be a valid string"
      - "content is [an object with type other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'developer', 'assistant', 'tool', or 'function' (case-insensitive)."
      - "content is [other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'developer', 'assistant', 'tool', or 'function' (case-insensitive)."
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20]
    forms: ["content is [an object with type other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder' (case-insensitive)."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.23, 1.0.1]
    forms: ["content is [an object with type other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder', 'root' (case-insensitive)."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.20]
    forms: ["content is [other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder' (case-insensitive)."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.23, 1.0.1]
    forms: ["content is [other text] where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder', 'root' (case-insensitive)."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses content that is neither a string nor a list of text parts.
  - cause: refuses-content-type
    families: [qwen3, glm-5, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["content is an object where role is \"tool\"; refused with HTTP 400: string_type at messages.content: Input should be a valid string"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a replayed call with empty arguments.
  - cause: refuses-empty-arguments
    families: [qwen3, qwen3.8, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["arguments is \"\"; refused with HTTP 400: Assistant tool call function.arguments must be valid JSON."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a replayed call with empty arguments.
  - cause: refuses-empty-arguments
    families: [qwen3, qwen3.8, llama-3.1]
    releases: [0.5.10.post1]
    forms: ["arguments is \"\"; refused with HTTP 400: Input is a zero-length, empty document: line … column … (char …)"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses this value of `logprobs`.
  - cause: refuses-logprobs
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["logprobs is null; refused with HTTP 400: bool_type at logprobs: Input should be a valid boolean"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses arguments that are not a JSON object.
  - cause: refuses-malformed-arguments
    families: [qwen3, gemma-4, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["arguments is JSON that is not an object; refused with HTTP 400: Assistant tool call function.arguments must be a JSON object."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses arguments that are not a JSON object.
  - cause: refuses-malformed-arguments
    families: [qwen3, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["arguments is text that is not JSON; refused with HTTP 400: Assistant tool call function.arguments must be valid JSON."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses arguments that are not a JSON object.
  - cause: refuses-malformed-arguments
    families: [qwen3, llama-3.1]
    releases: [0.5.10.post1]
    forms: ["arguments is text that is not JSON; refused with HTTP 400: unexpected end of data: line … column … (char …)"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a further field of a message, such as its reasoning or name.
  - cause: refuses-message-fields
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms: ["tools is [an object with type \"function\"] where role is \"system\"; refused with HTTP 400: missing at messages.tools.name: Field required"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a message with null, missing or empty content.
  - cause: refuses-missing-content
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20]
    forms:
      - "content is missing where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder' (case-insensitive)."
      - "content is null where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder' (case-insensitive)."
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a message with null, missing or empty content.
  - cause: refuses-missing-content
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.23, 1.0.1]
    forms:
      - "content is missing where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder', 'root' (case-insensitive)."
      - "content is null where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder', 'root' (case-insensitive)."
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a message with null, missing or empty content.
  - cause: refuses-missing-content
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms:
      - "content is missing where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'developer', 'assistant', 'tool', or 'function' (case-insensitive)."
      - "content is null where role is \"user\"; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'developer', 'assistant', 'tool', or 'function' (case-insensitive)."
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses this value of `n`.
  - cause: refuses-n
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["n is null; refused with HTTP 400: int_type at n: Input should be a valid integer"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses this value of `parallel_tool_calls`.
  - cause: refuses-parallel-tool-calls
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["parallel_tool_calls is null; refused with HTTP 400: bool_type at parallel_tool_calls: Input should be a valid boolean"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses this value of `reasoning_effort`.
  - cause: refuses-reasoning-effort
    families: [qwen3, qwen3.5, qwen3.6, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms:
      - "reasoning_effort is \"max\"; refused with HTTP 400: literal_error at reasoning_effort: Input should be 'none', 'low', 'medium' or 'high'"
      - "reasoning_effort is \"minimal\"; refused with HTTP 400: literal_error at reasoning_effort: Input should be 'none', 'low', 'medium' or 'high'"
      - "reasoning_effort is a fraction; refused with HTTP 400: literal_error at reasoning_effort: Input should be 'none', 'low', 'medium' or 'high'"
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses this value of `reasoning_effort`.
  - cause: refuses-reasoning-effort
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms: ["reasoning_effort is \"xhigh\"; refused with HTTP 400: literal_error at reasoning_effort: Input should be 'none', 'low', 'medium' or 'high'"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses this value of `stream`.
  - cause: refuses-stream
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["stream is null; refused with HTTP 400: bool_type at stream: Input should be a valid boolean"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a tool's value of `strict`.
  - cause: refuses-strict-value
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20]
    forms: ["strict is null; refused with HTTP 400: bool_type at tools.function.strict: Input should be a valid boolean"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses this value of `tool_choice`.
  - cause: refuses-tool-choice
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms:
      - "tool_choice is \"required\", only with no tools; refused with HTTP 400: Tools cannot be empty if tool choice is set to required."
      - "tool_choice is an object with type \"function\", only with two tools; refused with HTTP 400: Tool '…' not found in tools list."
      - "tool_choice is an object with type \"function\"; refused with HTTP 400: missing at tool_choice.function: Field required"
      - "tool_choice is an object with type other text; refused with HTTP 400: missing at tool_choice.function: Field required"
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a tool's parameter schema.
  - cause: refuses-tool-schema
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["default is a number past a float's range; refused with HTTP 400: json_invalid at the body: JSON decode error"]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a tool's parameter schema.
  - cause: refuses-tool-schema
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms:
      - "items is [an object with type \"number\", an object with type \"string\"]; refused with HTTP 400: Tool … function has invalid 'parameters' schema: [{'type': 'number'}, {'type': 'string'}] is not of type 'object', 'boolean' Failed validating 'type' in metaschema['all"
      - "required is null, only at the root, with one tool; refused with HTTP 400: Tool … function has invalid 'parameters' schema: None is not of type 'array' Failed validating 'type' in metaschema['allOf'][…]['properties']['required']: {'type': 'arr"
      - "required is true; refused with HTTP 400: Tool … function has invalid 'parameters' schema: True is not of type 'array' Failed validating 'type' in metaschema['allOf'][…]['properties']['properties']['additionalP"
      - "type is other text; refused with HTTP 400: Tool … function has invalid 'parameters' schema: '…' is not valid under any of the given schemas Failed validating 'anyOf' in metaschema['allOf'][…]['properties']['prop"
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses `tools` that is empty, or is not a list of wrapped functions.
  - cause: refuses-tool-shape
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms:
      - "tools is [an object with type \"function\", an object with type other text]; refused with HTTP 400: missing at tools.function: Field required"
      - "tools is [an object with type other text]; refused with HTTP 400: missing at tools.function: Field required"
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a conversation that ends with an assistant message.
  - cause: refuses-trailing-assistant
    families: [glm-5]
    releases: [0.5.10.post1]
    forms:
      - "only the request 0a6fad4bab8e; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 20ac4aec3642; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 2e8adcbe23f6; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 3eab3d0e4acd; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 5c88a82b22ea; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 5fd31f65d035; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 603d05bf5439; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 61120e19e3fa; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 65d3a9b83ae1; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request 793a833b6481; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request b46f2049aca9; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request e3451001f6ab; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request f2145bb2b94b; refused with HTTP 500: Failed to parse reasoning content"
      - "only the request fc1634e40ed6; refused with HTTP 500: Failed to parse reasoning content"
    reason: "This release's GLM reasoning parser fails on a continued message."

  # Only one route refuses a role other than system, developer, user, assistant and tool.
  - cause: refuses-unknown-role
    families: [qwen3, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20]
    forms: ["role is other text; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder' (case-insensitive)."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a role other than system, developer, user, assistant and tool.
  - cause: refuses-unknown-role
    families: [qwen3, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.23, 1.0.1]
    forms: ["role is other text; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'assistant', 'tool', 'function', 'developer', 'latest_reminder', 'root' (case-insensitive)."]
    reason: "SGLang checks requests more strictly than a template does."

  # Only one route refuses a role other than system, developer, user, assistant and tool.
  - cause: refuses-unknown-role
    families: [qwen3, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms: ["role is other text; refused with HTTP 400: value_error at messages.role: Value error, 'role' must be one of 'system', 'developer', 'assistant', 'tool', or 'function' (case-insensitive)."]
    reason: "SGLang checks requests more strictly than a template does."

  # A tool result's parts are joined with white space.
  - cause: result-parts-joined-differently
    families: [qwen3, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["joined with \" \""]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A tool result's parts are joined with white space.
  - cause: result-parts-joined-differently
    families: [qwen3.5, qwen3.6, qwen3.8, glm-5]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["joined with \" \""]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A tool result's parts reach the template as a list.
  - cause: result-parts-not-joined
    families: [glm-5]
    releases: [0.5.10.post1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A role is turned to lower case.
  - cause: role-lowercased
    families: [qwen3, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A role is turned to lower case.
  - cause: role-lowercased
    families: [qwen3.5, qwen3.6, qwen3.8]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described; the reference refuses with Unexpected message role."]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # An integer beyond 64 bits in a tool's schema becomes a float, and loses digits.
  - cause: schema-integer-as-float
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # Type names such as `str` and `int32` become JSON Schema's.
  - cause: schema-types-renamed
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, glm-5.3, gemma-4, llama-3.1]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own handling of tools."

  # A tool without `strict` gains a default for it.
  - cause: strict-default-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1, 0.5.20]
    forms: ["false"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # The request's `thinking` object sets the template's thinking switch and effort.
  - cause: thinking-object-read
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5]
    releases: [1.0.1]
    forms: [off]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # An assistant message's thinking parts reach the template as `reasoning_content`.
  - cause: thinking-parts-as-reasoning
    families: [qwen3, glm-5, glm-5.3, gemma-4]
    releases: [1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A tool's keys are put in the order `type`, `function`, `defer_loading`.
  - cause: tool-keys-reordered
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # With a named `tool_choice`, the other tools are left out.
  - cause: tool-list-narrowed
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # A tool gains `"type": "function"`.
  - cause: tool-type-added
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["beside the function"]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # A final assistant message becomes a user turn.
  - cause: trailing-assistant-as-user
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms:
      - "as described"
      - "loses the key \"tool_calls\""
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A final assistant message becomes a user turn.
  - cause: trailing-assistant-as-user
    families: [qwen3.5, qwen3.6, qwen3.8]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["as described; the reference refuses with No user query found in messages."]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # A final assistant message becomes a user turn.
  - cause: trailing-assistant-as-user
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23]
    forms: ["loses the key \"reasoning_content\""]
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # Keys that the route's message model does not know, such as `reasoning` or a user's `name`, are lost.
  - cause: unknown-message-keys-dropped
    families: [gemma-4]
    releases: [0.5.20, 0.5.23, 1.0.1]
    forms:
      - "the key \"reasoning\""
      - "the key \"tool_responses\""
    reason: "SGLang's own behaviour, which the as-sent hook leaves."

  # Keys that the route's tool model does not know are lost.
  - cause: unknown-tool-keys-dropped
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["the key \"cache_control\""]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # Keys that the route's tool model does not know are lost.
  - cause: unknown-tool-keys-dropped
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1]
    releases: [0.5.10.post1]
    forms: ["the key \"defer_loading\""]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # Keys that the route's tool model does not know are lost.
  - cause: unknown-tool-keys-dropped
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3, gemma-4]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms: ["the key \"response\""]
    reason: "SGLang's own behaviour, which the as-sent hook cures."

  # Keys that the route's tool model does not know are lost.
  - cause: unknown-tool-keys-dropped
    families: [qwen3, qwen3.5, qwen3.6, qwen3.8, glm-5, llama-3.1, glm-5.3]
    releases: [0.5.10.post1, 0.5.20, 0.5.23, 1.0.1]
    forms:
      - "the key \"return\""
      - "the key \"version\""
      - "the key \"x-owner\""
    reason: "SGLang's own behaviour, which the as-sent hook cures."
