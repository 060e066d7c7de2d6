"""Recalling, remembering and forgetting on request. It reads and writes the notebook."""
