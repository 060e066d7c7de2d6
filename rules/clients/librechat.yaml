# It names each person in the body's `user`, which needs no rule.

clients:
  wrappers:
    - {opens: "Attached document(s):\n```md", closes: "\n\n```", is_attachment: true}
  injected: ["<summary>\n"]
  housekeeping:
    - '^(provide a concise, 5-word-or-less title|analyze this conversation and provide:\n)'
    - '^hold on(, before you continue i need you to write me a| again, update your) checkpoint\b'
    - '^use the `set_memory` tool to save\b'
