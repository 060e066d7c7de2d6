"""`notebook.writer`: an LLM that keeps the facts. Only a serving proxy runs it."""
