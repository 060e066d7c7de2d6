"""The local models: encoder, classifiers, LLM and tokenizer.

Native code runs in child processes, and only the hub and an LLM's endpoint are contacted.
"""
