# What chat clients add to a conversation of their own accord.

clients:
  # Headers that name the conversation, besides X-Senter-Session.
  conversation_headers: [x-session-id, session-id]

  # Text around the person's own words. Without `closes`, it runs to the end of the message.
  wrappers:
    - {opens: <system-reminder>, closes: </system-reminder>}    # opencode
    - {opens: <memory-context>, closes: </memory-context>}      # Hermes Agent
    - {opens: --- Attached Context ---, is_attachment: true}    # Hermes Agent

  # How user messages begin that the client made up. They are never stored and never cut.
  injected:   # aider
    - Here are summaries of some files present in my git repository
    - Here are some READ ONLY files
    - Don't try and edit any existing code without asking
    - I have *added these files to the chat*
    - I am not sharing any files that you can edit
    - I switched to a new code base

  # Requests that the client makes for itself: relayed untouched, and not stored. Sought in the
  # opening of the system prompt and of the last message.
  housekeeping:
    - '^\W*(task\W+)?(generate|create|write|suggest)\b[^.\n]{0,60}\b(title|tags|follow-up questions)\b[^.\n]{0,80}\b(conversation|chat|thread)\b'
    - '^you are an? (title generator|summarization agent)\b'
    - '^you are\b[^.\n]{0,80}\bgit commit messages\b'
    - '^review the conversation above and\b'
