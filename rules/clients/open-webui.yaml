# It serves many people on one key, and names them if ENABLE_FORWARD_USER_INFO_HEADERS is set.

clients:
  user_headers: [x-openwebui-user-id]
  conversation_headers: [x-openwebui-chat-id]
  wrappers:
    # Passages of documents and web pages. Only the latest message has them.
    - opens: "### Task:\nRespond to the user query using the provided context"
      closes: "\n</context>"
      is_source: true
    - {opens: <attached_files>, closes: </attached_files>, is_source: true}
    - {opens: "#### Code Interpreter\n\nYou have access to", is_source: true}
  instructions: ["# AGENTS.md\n\n"]
  injected: ['[ASYNC SUBAGENT COMPLETE', Here are the images from the tool results above]
  housekeeping:
    - '^### task:\n(generate (a concise title|1-3 broad tags|a detailed prompt)|predict 3-5|analyze the chat history|you are an autocompletion|summarize the conversation history)\b'
    - '^(your task is to reflect the speaker.s|you have been provided with a set of responses|you are open webui.s private memory reviewer)\b'
    - '^available tools: \['
  subagents: [You are a sub-agent working on a specific task]
  temporary_headers:   # a channel's replies are read by others
    - {header: x-openwebui-chat-id, match: '^(temporary|local|channel):'}
