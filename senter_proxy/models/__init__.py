"""The local models: encoder, classifiers, LLM and tokenizer.

What can crash runs in child processes. They contact only their downloads and an LLM's endpoint.
"""
