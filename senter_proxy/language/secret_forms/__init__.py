"""Where secrets stand in a text, as spans of its UTF-8 bytes.

Patterns run in RE2, which takes linear time on any text and lets other threads run meanwhile.
Of detect-secrets only patterns and filters are used, never its checks against a vendor's server.
"""
