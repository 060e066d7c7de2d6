"""OpenAI's two formats, and Azure's paths to them."""
