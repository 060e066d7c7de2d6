"""Other providers of chat completions."""
