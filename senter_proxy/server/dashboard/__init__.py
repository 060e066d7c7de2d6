"""The dashboard's static files, and the route that serves them. It reads no data.

`static/tabs` has a script for each tab, built from `static/parts`. Both use `static/shared`.
"""
