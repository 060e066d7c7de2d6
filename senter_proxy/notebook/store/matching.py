"""Finding a typed word in a column of text."""

from sqlalchemy import ColumnElement, or_


def holds_word(text: ColumnElement[str], word: str) -> ColumnElement[bool]:
    """In any usual case. SQLite folds only ASCII, so other words are tried in each spelling."""
    cased = () if word.isascii() else (word.lower(), word.title(), word.upper())
    return or_(*(text.icontains(each, autoescape=True) for each in dict.fromkeys((word, *cased))))
