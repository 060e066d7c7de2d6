"""OpenAI's Responses, and the ids of our own answers in it. No I/O."""
