"""Anthropic's Messages. No I/O."""
