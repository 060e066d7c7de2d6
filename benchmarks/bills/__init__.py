"""Conversations played against strict providers, for savings.py."""
