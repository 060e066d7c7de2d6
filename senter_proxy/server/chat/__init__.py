"""Carrying out the pipeline's plan for a chat request: answering it here, or sending it upstream."""
