"""Carrying out the plan for a chat request: answering it here, or sending it upstream."""
