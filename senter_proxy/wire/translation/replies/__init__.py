"""Replies, plain and streamed, read into pieces and written from them.

llm-rosetta 0.13 is not used here: it gives parallel calls one block, ends a failed stream cleanly,
never ends one that was cut at its limit, loses signatures, and miscounts cached tokens.
"""
