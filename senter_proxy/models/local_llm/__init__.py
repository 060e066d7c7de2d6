"""The optional local LLM, from a GGUF file in a child process or behind an endpoint."""
