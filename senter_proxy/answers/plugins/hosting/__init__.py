"""Loading plugins, running their jobs and keeping their files.

Only this folder gives a plugin anything from the notebook.
"""
