"""The built-in plugins, in folders by subject, what they share, and `hosting`, which runs them.

They are written against `senter_proxy.plugin`.
"""
