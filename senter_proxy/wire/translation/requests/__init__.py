"""Requests, whose messages llm-rosetta converts through its own neutral form.

Only its converters of single messages and settings are called. The one for a whole request keeps
tool definitions in caches that all owners share, edits schemas, and invents missing tool results.
"""
