"""How a finished request gets into the store, in the background.

It may ask the local LLM for summaries.
"""
