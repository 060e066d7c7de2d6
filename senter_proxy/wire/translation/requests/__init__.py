"""Requests, whose messages llm-rosetta converts through its own neutral form.

Only its converters of single messages and settings are called. The one for a whole request edits
schemas and drops fields without a word, as tests/translation/test_library.py shows.
"""
