"""What was said, and the facts learned from it.

It uses the models and the policy, and knows nothing of HTTP or routing.
"""
