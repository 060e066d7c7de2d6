"""SQLite and PostgreSQL: connections, tables, the index of words, locks and migrations.

It knows no other part of the notebook.
"""
