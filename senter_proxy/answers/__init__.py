"""Replies that are made here.

They may use the notebook, the models and the plugins, and never an upstream.
"""
