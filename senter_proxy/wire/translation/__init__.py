"""Translation between the wire formats. Start with `bridge.py`."""
