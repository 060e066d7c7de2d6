"""Replies, plain and streamed, read into pieces and written from them.

llm-rosetta 0.13 is not used here. It gives parallel calls one block, ends a failed stream cleanly,
loses signatures and miscounts cached tokens, as tests/translation/test_library.py shows.
"""
