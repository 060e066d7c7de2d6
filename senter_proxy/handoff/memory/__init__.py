"""What a turn gains from the owner's other conversations.

It reads the notebook, and writes nothing.
"""
