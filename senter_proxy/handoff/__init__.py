"""Preparing what an upstream is sent for an escalation.

It reads the notebook and the models, and sends nothing itself.
"""
