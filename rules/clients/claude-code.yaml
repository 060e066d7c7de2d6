clients:
  conversation_headers: [x-claude-code-session-id]
  # Its user_id is JSON that also holds the session's id.
  user_fields:
    - {path: metadata.user_id.device_id, beside: [account_uuid, session_id]}
  rotating_tokens:   # a subscription's
    - opens: sk-ant-oat
      known_by: [metadata.user_id.device_id, metadata.user_id.account_uuid]
  wrappers:
    - {opens: <local-command-caveat>, closes: </local-command-caveat>}
    - {opens: <local-command-stdout>, closes: </local-command-stdout>}
    - {opens: <local-command-stderr>, closes: </local-command-stderr>}
    # A built-in command leaves nothing after this. Any other is followed by its whole prompt.
    - {opens: <command-name>, closes: </command-args>}
    - {opens: <command-message>, is_source: true}
    - {opens: <bash-input>, closes: </bash-input>, is_source: true}
    - {opens: <bash-stdout>, closes: </bash-stdout>, is_source: true}
    - {opens: <bash-stderr>, closes: </bash-stderr>, is_source: true}
    - {opens: <task-notification>, closes: </task-notification>, is_source: true}
    - {opens: <teammate-message, closes: </teammate-message>, is_source: true}
    - {opens: <ide_selection>, closes: </ide_selection>, is_source: true}
    - {opens: <ide_opened_file>, closes: </ide_opened_file>}
    - {opens: '[Request interrupted by user', closes: ']', is_source: true}
  injected: ['Stop hook feedback:', 'Base directory for this skill:']
  summaries: [This session is being continued from a previous conversation]
  # Only with its own prompt. One that a program has put in its place may mean anything.
  system_notes:
    - '(?m)^you are (claude code|a claude agent)\b.*\s+you are an (interactive|agent working with)\b'
  housekeeping:
    - '^(quota$|critical: respond with text only\b|\[suggestion mode:|the user stepped away and\b)'
    - '^<system-reminder>this is a side question from the user\b'
    - '^(you are now acting as the memory extraction|perform a web search for the query:)'
    - '^web page content:\n---'
    - '(?m)^you are (claude code|a claude agent)\b.*\s+(you are (naming a coding session|selecting memories|evaluating a)|generate a short kebab-case name)\b'
  housekeeping_headers:   # sent if CLAUDE_CODE_GATEWAY_HINT_HEADERS is set
    - {header: x-claude-code-request-class, match: '^(auxiliary|compaction)$'}
  subagent_headers:
    - {header: x-claude-code-agent-id, match: .}
  counts_context: &itself ['(?m)^you are (claude code|a claude agent, built on)\b']
  never_shortened: *itself   # CLAUDE.md and skills are in its user messages

context:
  harmless_instructions:
    - 'you are claude code anthropics official cli for claude'
    - 'claude code attached this context automatically( \w+){0,8}'
