"""Ollama's own API. No I/O."""
