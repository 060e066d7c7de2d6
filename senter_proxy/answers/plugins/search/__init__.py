"""Requests to search the web. It calls SearXNG."""
