"""Deciding who answers a request.

It reads the turn, the rules and the models, and changes nothing.
"""
