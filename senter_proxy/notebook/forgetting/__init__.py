"""Forgetting: `finding` names the items, `tracing` adds what came from them, `erasing` removes it.

Only the last one writes, so the first two also show what would go.
"""
