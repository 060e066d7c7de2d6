"""Lists and descriptions of the models at every upstream, and what Ollama's apps ask first."""
