"""The HTTP server: who is admitted, and which handler takes a request.

It may use every package but the command line.
"""
