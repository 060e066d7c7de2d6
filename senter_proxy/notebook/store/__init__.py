"""SQLite and PostgreSQL: connections, tables, locks and migrations.

It knows no other part of the notebook.
"""
