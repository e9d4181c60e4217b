# Every role at every position. Routes merge neighbours, hoist or drop late system messages, insert
# filler turns to force alternation, and rewrite roles that they do not know.
define:
  system: {role: system, content: You are the duty officer of a small harbour.}
  notice: {role: system, content: The north pier is now closed.}
  user: {role: user, content: "Where can I moor?"}
  assistant: {role: assistant, content: Use the guest pontoon.}
  follow_up: {role: user, content: "Is there shore power?"}
  stray_result: {role: tool, tool_call_id: Zz0aB1cD2, content: Berth 4 is empty.}

cases:
  system:
    axes:
      messages:
        alone: [$system]
        twice: [$system, $notice, $user]
        identical: [$system, $system, $user]
        second: [$user, $notice, $follow_up]
        middle: [$user, $assistant, $notice, $follow_up]
        first-and-middle: [$system, $user, $assistant, $notice, $follow_up]
        last: [$user, $notice]
    request: {messages: $messages}

  user:
    axes:
      messages:
        twice: [$user, $follow_up]
        identical: [$user, $user]
    request: {messages: $messages}

  assistant:
    axes:
      messages:
        alone: [$assistant]
        first: [$assistant, $user]
        after-system: [$system, $assistant, $user]
        twice: [$user, $assistant, {role: assistant, content: It is past the fuel dock.}, $follow_up]
        last: [$user, $assistant]
    request: {messages: $messages}

  # Results with no call before them, as a trimmed history leaves them.
  tool:
    axes:
      messages:
        first: [$stray_result, $user]
        after-system: [$system, $stray_result, $user]
        after-user: [$user, $stray_result]
        after-text: [$user, $assistant, $stray_result, $follow_up]
    request: {messages: $messages}

  # Roles of particular vendors and templates, and other spellings of the usual ones.
  other-role:
    axes:
      role: [function, ipython, observation, latest_reminder, narrator, Assistant]
    request: {messages: [$user, {role: $role, content: Berth 4 is empty.}, $follow_up]}
  capitals:
    axes:
      messages:
        system: [{<<: $system, role: SYSTEM}, $user]
        user: [{<<: $user, role: User}]
    request: {messages: $messages}
