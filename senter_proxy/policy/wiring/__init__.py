"""The settings that say where requests go: upstreams, dispatch rules and budgets."""
