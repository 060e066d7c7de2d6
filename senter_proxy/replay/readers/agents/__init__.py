"""Rebuilding the requests that a coding agent sent, from the log that it kept."""
