"""policies.yaml and rules/: their keys, loading and reloading.

It reads files and the environment, and starts nothing.
"""
