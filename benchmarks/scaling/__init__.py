"""The sections of footprint.py that need a large notebook, or many."""
