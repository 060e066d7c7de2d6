"""What a conversation costs with and without the proxy.

It touches the notebook only to load and save ledgers.
"""
