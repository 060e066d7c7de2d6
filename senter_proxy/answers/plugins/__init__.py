"""The built-in plugins, a folder each, and what they share.

They are written against `senter_proxy.plugin`.
"""
