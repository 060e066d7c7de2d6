"""The passages of the history that a request brings with it."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Row, select

from senter_proxy.notebook.content.cuts import Forgotten
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.items import Origin, Passage
from senter_proxy.notebook.content.passages import split
from senter_proxy.notebook.content.sessions import Place, moment_ids
from senter_proxy.notebook.content.wording import kept_spans
from senter_proxy.notebook.search import ranking
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.store.tables import moments, passages
from senter_proxy.notebook.store.word_index import matching_texts
from senter_proxy.turn import Message, once_per_message

_ORIGINS = {"user": Origin.PERSON, "tool": Origin.TOOL}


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
    vectors: dict[tuple[int, int], bytes] = {}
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
            vectors = {(row.moment_id, row.start): row.vector for row in db.execute(embedded).all()}

    forgotten = Forgotten.before_the_latest(db, place, history)
    spans = [
        (i, *span) for i in wanted for span in _left(history.messages[i], forgotten.left_of(i))
    ]
    texts = [history.messages[i].as_record[start : start + length] for i, start, length in spans]
    scores: Mapping[ranking.Spot, float] = {}
    similar: Mapping[int, float] = {}
    if query:
        known = (i in stored and vectors.get((stored[i].id, start)) for i, start, _ in spans)
        similar = ranking.nearest({at: each for at, each in enumerate(known) if each}, query)
        joined = ranking.joined(matching_texts(texts, query.text), similar, query.depth)
        scores = ranking.spread({(0, position): score for position, score in joined.items()})

    def passage(position: int, index: int) -> Passage:
        message, row = history.messages[index], stored.get(index)
        return Passage(
            moment_id=row.id if row else None,
            session_id=None,
            position=position,
            time=row.time if row else history.time,
            role=message.role,
            origin=_ORIGINS.get(message.role, Origin.UPSTREAM),
            text=texts[position],
            multimodal_summary=(
                row.multimodal_summary if row else "; ".join(map(str, message.attachments))
            ),
            message_index=index,
            score=scores.get((0, position), 0.0),
            similarity=similar.get(position, 0.0),
        )

    return [passage(position, index) for position, (index, _, _) in enumerate(spans)]


def _left(message: Message, left: str | None) -> list[tuple[int, int]]:
    """Without what has been forgotten of it."""
    if left is None:
        return _spans(message)
    kept = kept_spans(left, said := message.as_record)
    return [(start + at, length) for start, end in kept for at, length in split(said[start:end])]


@once_per_message
def _spans(message: Message) -> list[tuple[int, int]]:
    return split(message.as_record) or [(0, 0)] * bool(message.attachments)
