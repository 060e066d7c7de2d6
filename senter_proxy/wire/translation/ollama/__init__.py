"""Ollama's side of a translation. Its requests go by way of chat completions, their nearest kin."""
