"""The dashboard's static files, and the route that serves them. It reads no data."""
