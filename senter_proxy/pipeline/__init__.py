"""The stages of a request, from reading it to recording it.

It uses every layer below the server, and does no HTTP: `writer` is handed its transport.
"""
