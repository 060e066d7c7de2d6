"""Recording sessions, running them through the pipeline again, and reports.

It uses a scratch notebook, and only `--live` calls an upstream.
"""
