"""Verdicts on a task: does it need the web, a strong model, a notification?

They read its text, the rules and the heads, and may propose changes to the outgoing request.
"""
