"""Editing policies.yaml from the dashboard.

The admin token opens every notebook, but must not give away keys or the machine. So the page never
gets the file's keys, and an edit that could reach them needs a code from the home folder.
"""
