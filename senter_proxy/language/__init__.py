"""Reading what people write: sentences, dates, questions, statements and secrets.

Pure functions, with no model, setting or I/O.
"""
