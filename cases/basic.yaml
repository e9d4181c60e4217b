# Ordinary conversations. Drift here touches every request: a doubled BOS, a lost generation prompt,
# template whitespace, a default system prompt, the date.
define:
  system: {role: system, content: You are the duty officer of a small harbour.}
  user: {role: user, content: "When is high tide at Stavern?"}
  assistant: {role: assistant, content: High tide is at 14:05.}
  follow_up: {role: user, content: "And tomorrow?"}

cases:
  plain:
    request: {messages: [$user]}
  system:
    request: {messages: [$system, $user]}
  turns:
    request: {messages: [$user, $assistant, $follow_up]}
  system-turns:
    request: {messages: [$system, $user, $assistant, $follow_up, $assistant, {role: user, content: Thanks.}]}
  one-character:
    request: {messages: [{role: user, content: "?"}]}
  no-messages:
    request: {messages: []}
