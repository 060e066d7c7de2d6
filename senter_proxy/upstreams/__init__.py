"""The LLMs that requests go to: which one, what is known of it, and the HTTP client.

It reads the policy and the wire formats, and never the notebook.
"""
