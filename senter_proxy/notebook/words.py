"""Search by words: SQLite's full-text index, ranked by BM25."""

import contextlib
import sqlite3
from collections.abc import Sequence

from sqlalchemy import Connection

from senter_proxy.phrasing import content_words

MOST_TERMS = 24
# BM25 scores every row that holds any term, so in a big notebook the commonest terms, which say
# least, are left out once the others have this many rows.
MOST_SCORED = 12_000


def _terms(text: str) -> list[str]:
    """Quoted, so that nothing in a person's words is read as query syntax."""
    words = content_words(text if len(text) <= 2000 else f"{text[:1000]} {text[-1000:]}")
    return [f'"{word}"' for word in dict.fromkeys(words)][:MOST_TERMS]


def matching_passages(db: Connection, owner_id: int, text: str, limit: int) -> dict[int, float]:
    def query(terms: Sequence[str]) -> str:
        return f"text : ({' OR '.join(terms)}) AND owner : o{owner_id}"

    counting = (
        "SELECT count(*) FROM (SELECT 1 FROM passage_words WHERE passage_words MATCH ? LIMIT ?)"
    )
    counts = {
        term: db.exec_driver_sql(counting, (f"text : {term}", MOST_SCORED)).scalar_one()
        for term in _terms(text)
    }
    chosen: list[str] = []
    for term in sorted(filter(counts.get, counts), key=counts.__getitem__):
        if not chosen or sum(counts[each] for each in [*chosen, term]) <= MOST_SCORED:
            chosen.append(term)
    if not chosen:
        return {}
    ranking = (
        "SELECT rowid, -bm25(passage_words, 1, 0) AS score FROM passage_words "
        "WHERE passage_words MATCH ? ORDER BY score DESC, rowid DESC LIMIT ?"
    )
    return {row[0]: row[1] for row in db.exec_driver_sql(ranking, (query(chosen), limit))}


def matching_texts(texts: Sequence[str], text: str) -> dict[int, float]:
    """The same ranking, by index, over texts that need not be stored."""
    if not (terms := _terms(text)):
        return {}
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.execute(
            "CREATE VIRTUAL TABLE t USING fts5(text, content='', tokenize='porter unicode61')"
        )
        db.executemany("INSERT INTO t(rowid, text) VALUES (?, ?)", enumerate(texts))
        return dict(
            db.execute("SELECT rowid, -bm25(t) FROM t WHERE t MATCH ?", [" OR ".join(terms)])
        )
