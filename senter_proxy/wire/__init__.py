"""The wire formats: bytes to turns, and replies to bytes.

No I/O, and no other package tells one format from another.
"""
