"""The index of words, ranked by BM25: SQLite's full-text index, or a table of stems in PostgreSQL.

PostgreSQL's own text search does not weigh a word by how rare it is, and its idea of a word
depends on the server's locale. So there the stems are made here, and BM25 is written out.
"""

import contextlib
import math
import re
import sqlite3
import unicodedata
from collections.abc import Mapping, Sequence

import Stemmer
from sqlalchemy import Connection

from senter_proxy.language.text import content_words, edges
from senter_proxy.notebook.store.prepared import driver, is_sqlite

MOST_TERMS = 24
# BM25 scores every row that holds any term, so in a big notebook the commonest terms, which say
# least, are left out once the others have this many rows.
MOST_SCORED = 12_000
LONGEST_STEM = 60

_STEMMER = Stemmer.Stemmer("english")
_ACCENTS = re.compile("[\u0300-\u036f]")

_FTS_COUNT = (
    "SELECT count(*) FROM (SELECT 1 FROM passage_words WHERE passage_words MATCH ? LIMIT ?)"
)
_FTS_RANK = """SELECT rowid, -bm25(passage_words, 1, 0) AS score FROM passage_words
    WHERE passage_words MATCH ? ORDER BY score DESC, rowid DESC LIMIT ?"""

_STEMS_COUNT = """SELECT term, (SELECT count(*) FROM (
        SELECT 1 FROM passage_words WHERE terms @> ARRAY[term] LIMIT %s) AS holding)
    FROM unnest(%s::text[]) AS term"""
# With FTS5's constants, k1 = 1.2 and b = 0.75. The mean length is that of the matches.
_STEMS_RANK = """WITH matching AS (
        SELECT passage_id, terms, avg(cardinality(terms)::float8) OVER () AS mean
        FROM passage_words WHERE terms && %(terms)s::text[])
    SELECT passage_id,
        sum(rarity * times * 2.2 / (times + 0.3 + 0.9 * cardinality(terms) / mean)) AS score
    FROM matching, unnest(%(terms)s::text[], %(rarities)s::float8[]) AS asked(term, rarity),
        cardinality(array_positions(terms, term)) AS times
    WHERE term = ANY(terms)
    GROUP BY passage_id ORDER BY score DESC, passage_id DESC LIMIT %(limit)s"""


def index_words(db: Connection, owner_id: int, passage_id: int, text: str) -> None:
    """In SQLite a trigger has done it. In both stores a trigger undoes it."""
    if not is_sqlite(db):
        adding = "INSERT INTO passage_words VALUES (%s, %s::text[])"
        driver(db).execute(adding, (passage_id, _stems(owner_id, content_words(text))))


def matching_passages(db: Connection, owner_id: int, text: str, limit: int) -> dict[int, float]:
    return (_by_full_text if is_sqlite(db) else _by_stems)(db, owner_id, text, limit)


def _by_full_text(db: Connection, owner_id: int, text: str, limit: int) -> dict[int, float]:
    run = driver(db).execute
    counts = {t: run(_FTS_COUNT, (f"text : {t}", MOST_SCORED)).fetchone()[0] for t in _terms(text)}
    if not (chosen := _rarest(counts)):
        return {}
    query = f"text : ({' OR '.join(chosen)}) AND owner : o{owner_id}"
    return dict(run(_FTS_RANK, (query, limit)).fetchall())


def _by_stems(db: Connection, owner_id: int, text: str, limit: int) -> dict[int, float]:
    run = driver(db).execute
    counts = dict(run(_STEMS_COUNT, (MOST_SCORED, _stems(owner_id, _words(text)))).fetchall())
    if not (chosen := _rarest(counts)):
        return {}
    (total,) = run("SELECT count(*) FROM passages WHERE owner_id = %s", (owner_id,)).fetchone()
    rarities = [math.log((total + 1) / (counts[term] + 0.5)) for term in chosen]
    asked = {"terms": chosen, "rarities": rarities, "limit": limit}
    return dict(run(_STEMS_RANK, asked).fetchall())


def _rarest(counts: Mapping[str, int]) -> list[str]:
    chosen: list[str] = []
    for term in sorted(filter(counts.get, counts), key=counts.__getitem__):
        if not chosen or sum(counts[each] for each in [*chosen, term]) <= MOST_SCORED:
            chosen.append(term)
    return chosen


def _words(text: str) -> list[str]:
    words = content_words(edges(text, 1000))
    return list(dict.fromkeys(words))[:MOST_TERMS]


def _terms(text: str) -> list[str]:
    """Quoted, so that nothing in a person's words is read as query syntax."""
    return [f'"{word}"' for word in _words(text)]


def _stems(owner_id: int, words: list[str]) -> list[str]:
    """Each with its owner, so that a search reads no other owner's entries."""
    plain = [_ACCENTS.sub("", unicodedata.normalize("NFD", word))[:LONGEST_STEM] for word in words]
    return [f"{owner_id}:{stem}" for stem in _STEMMER.stemWords(plain)]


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
