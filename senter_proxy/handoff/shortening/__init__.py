"""Whether and where to cut a long history, and what to keep of it.

It reads the notebook, and writes nothing.
"""
