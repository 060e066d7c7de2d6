"""Searching an owner's stored passages."""

import json
import sys
from collections.abc import Collection, Mapping

from sqlalchemy import BigInteger, Connection, bindparam, func, select

from senter_proxy.language.text import stems
from senter_proxy.notebook.content.items import Passage
from senter_proxy.notebook.content.passages import (
    Stored,
    as_passage,
    passages_by_id,
    read_passages,
    select_passages,
)
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.search import ranking
from senter_proxy.notebook.search.ranking import Query, Spot
from senter_proxy.notebook.store.database import usually_brief
from senter_proxy.notebook.store.prepared import Prepared, among, driver, is_sqlite
from senter_proxy.notebook.store.tables import moments, passages, statements
from senter_proxy.notebook.store.word_index import matching_passages

IN_PERIOD = 0.5
QUICK_LOOK = 40
SCANNED_AT_ONCE = 1000  # vectors; a thread's heap stays as large as it has ever been
ANCHORS = 0.1  # the share of best matches whose neighbours are fetched even if they matched nothing

# The spots as one JSON value: building a condition for each took longer than the whole search.
_AT_SPOTS_IN_SQLITE = """SELECT passages.id FROM json_each(?) CROSS JOIN passages
    ON session_id = json_extract(value, '$[0]') AND position = json_extract(value, '$[1]')"""
_AT_SPOTS_IN_POSTGRES = """SELECT passages.id FROM json_array_elements(%s::json) JOIN passages
    ON session_id = (value->>0)::bigint AND position = (value->>1)::integer"""
_VECTORS = select(passages.c.id, passages.c.vector).where(passages.c.vector.is_not(None))
_BRANCH_VECTORS = Prepared(_VECTORS.where(among(passages.c.session_id, "sessions")))
_OWNER_VECTORS = Prepared(
    _VECTORS.where(passages.c.owner_id == bindparam("owner"))
    .order_by(passages.c.id.desc())
    .limit(bindparam("most", type_=BigInteger))
)
_OWN_WORDS = Prepared(
    select(func.substr(moments.c.text, statements.c.start + 1, statements.c.length)).where(
        among(passages.c.id, "ids"),
        moments.c.id == passages.c.moment_id,
        statements.c.moment_id == moments.c.id,
    )
)


def search(
    db: Connection, place: Place, query: Query, similar: Mapping[int, float]
) -> list[Passage]:
    """The best of the owner's passages that `place` sees. `similar` is the vector index's say."""
    return best_of(db, place, query, by_words(db, place, query), similar)


@usually_brief
def by_words(db: Connection, place: Place, query: Query) -> dict[int, float]:
    owner_id = place.owner_id
    return {} if owner_id is None else matching_passages(db, owner_id, query.text, query.depth)


@usually_brief
def best_of(
    db: Connection,
    place: Place,
    query: Query,
    worded: Mapping[int, float],
    similar: Mapping[int, float],
) -> list[Passage]:
    scores = ranking.joined(worded, similar, query.depth)
    rows = passages_by_id(db, scores)
    if period := query.period:
        then = (moments.c.time >= period.start, moments.c.time < period.end)
        dated = select_passages().where(moments.c.owner_id == place.owner_id, *then)
        rows += read_passages(
            db, dated.order_by(moments.c.importance.desc(), passages.c.id).limit(query.depth)
        )
    found = {_spot(row): row for row in rows if row.owner_id == place.owner_id and place.sees(row)}
    own = {
        spot: scores.get(row.id, 0.0) + (IN_PERIOD if period and row.time in period else 0.0)
        for spot, row in found.items()
    }
    anchors = sorted(own, key=own.__getitem__, reverse=True)[: round(ANCHORS * query.depth)]
    found |= _neighbours(db, place, anchors, found)
    spread = ranking.spread(own)
    best = sorted(found, key=lambda spot: (spread[spot], spot), reverse=True)[: query.depth]
    return [as_passage(found[s], spread[s], similar.get(found[s].id, 0.0)) for s in best]


@usually_brief
def is_mentioned(db: Connection, owner_id: int, text: str, share: float) -> bool:
    """Whether the person has used that share of these words in a statement: a tenth of a search."""
    wanted, ids = stems(text), list(matching_passages(db, owner_id, text, QUICK_LOOK))
    found = _OWN_WORDS.run(db, ids=ids).fetchall()
    return any(len(wanted & stems(said)) >= share * len(wanted) for (said,) in found)


@usually_brief
def scan_vectors(
    db: Connection, place: Place, query: Query, most: int = sys.maxsize
) -> dict[int, float]:
    """An exact search of the newest vectors in the store, which is slow for a large owner."""
    if place.apart:
        rows = _BRANCH_VECTORS.run(db, sessions=list(place.branch))
    else:
        rows = _OWNER_VECTORS.run(db, owner=place.owner_id, most=most)
    found: dict[int, float] = {}
    while piece := rows.fetchmany(SCANNED_AT_ONCE):
        found |= ranking.nearest(dict(piece), query)
    return dict(sorted(found.items(), key=lambda each: -each[1])[: query.depth])


def _spot(row: Stored) -> Spot:
    return row.session_id or -row.moment_id, row.position


def _neighbours(
    db: Connection, place: Place, anchors: list[Spot], known: Collection[Spot]
) -> dict[Spot, Stored]:
    around = {(session, at + step) for session, at in anchors for step in ranking.STEPS}
    wanted = json.dumps([spot for spot in around if spot not in known])
    query = _AT_SPOTS_IN_SQLITE if is_sqlite(db) else _AT_SPOTS_IN_POSTGRES
    ids = [row[0] for row in driver(db).execute(query, (wanted,))]
    rows = passages_by_id(db, ids)
    return {_spot(row): row for row in rows if place.sees(row)}
