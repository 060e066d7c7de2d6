"""An agent's tool results: stubs for old ones, and pointers for lines that they repeat."""
