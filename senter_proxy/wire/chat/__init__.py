"""OpenAI's chat completions. No I/O."""
