"""Verdicts on a task: does it need the web, a strong model, a notification? They read its text and
the rules.


"""
