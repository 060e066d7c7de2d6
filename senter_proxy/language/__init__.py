"""Reading what people write: sentences, dates, questions, statements and secrets.

Pure functions and word lists, with no model, setting or I/O.
"""
