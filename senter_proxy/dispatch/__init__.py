"""Which upstream takes a request: the user's rules, private conversations, budgets and rests.

It judges a turn with the gates and the encoder, and keeps a small store of its own.
"""
