"""The passages of the history that a request brings with it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Row, select

from senter_proxy.notebook import ranking
from senter_proxy.notebook.history import History
from senter_proxy.notebook.passages import split
from senter_proxy.notebook.ranking import Query
from senter_proxy.notebook.records import Origin, Passage
from senter_proxy.notebook.sessions import Place, moment_ids
from senter_proxy.notebook.tables import moments, passages
from senter_proxy.notebook.words import matching_texts


def passages_of(
    db: Connection | None,
    place: Place,
    history: History,
    count: int,
    query: Query | None = None,
    only: Sequence[int] | None = None,
) -> list[Passage]:
    """A request's first `count` messages, or `only` some, in order, scored if there is a query.

    The text is the request's own, so a history seen for the first time is searchable at once and
    nothing that the person edited away can appear. The store adds ids, dates and vectors.
    """
    wanted = range(count) if only is None else only
    stored: dict[int, Row[Any]] = {}
    vectors: dict[tuple[int | None, int], bytes] = {}
    if db is not None and place.owner_id is not None:
        ids = moment_ids(db, place.owner_id, tuple(map(history.digest_at, wanted)))
        columns = (moments.c.id, moments.c.time, moments.c.multimodal_summary)
        on_branch = list(place.branch)
        named = () if only is None else (moments.c.id.in_(list(ids.values())),)
        rows = db.execute(select(*columns).where(moments.c.session_id.in_(on_branch), *named))
        by_id = {row.id: row for row in rows}
        stored = {i: by_id[n] for i in wanted if (n := ids.get(history.digest_at(i))) in by_id}
        if query and query.vector is not None:
            embedded = select(passages.c.moment_id, passages.c.start, passages.c.vector).where(
                passages.c.session_id.in_(on_branch), passages.c.vector.is_not(None)
            )
            vectors = {(row.moment_id, row.start): row.vector for row in db.execute(embedded)}

    pieces: list[Passage] = []
    known_vectors = {}
    for index in wanted:
        message = history.messages[index]
        row, text = stored.get(index), message.as_record
        attached = row.multimodal_summary if row else "; ".join(map(str, message.attachments))
        origin = {"user": Origin.PERSON, "tool": Origin.TOOL}.get(message.role, Origin.UPSTREAM)
        moment_id, time = (row.id, row.time) if row else (None, history.time)
        for start, length in split(text) or [(0, 0)] * bool(attached):
            if vector := vectors.get((moment_id, start)):
                known_vectors[len(pieces)] = vector
            piece = text[start : start + length]
            pieces.append(
                Passage(
                    moment_id, None, len(pieces), time, message.role, origin, piece, attached, index
                )
            )
    if query is None:
        return pieces
    similar = ranking.nearest(known_vectors, query)
    worded = matching_texts([piece.text for piece in pieces], query.text)
    scores = ranking.joined(worded, similar, query.depth)
    spread = ranking.spread({(0, position): score for position, score in scores.items()})
    return [
        replace(piece, score=spread[0, position], similarity=similar.get(position, 0.0))
        for position, piece in enumerate(pieces)
    ]
