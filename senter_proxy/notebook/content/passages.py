"""Moments cut into pieces that a search can return and the encoder can read whole."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, delete, func, select, update

from senter_proxy.notebook.content.items import Origin, Passage
from senter_proxy.notebook.store.prepared import Prepared, among
from senter_proxy.notebook.store.tables import moments, passages, sessions
from senter_proxy.notebook.store.word_index import index_words

LONGEST = 500  # characters
MOST_PER_TOOL_RESULT = 8  # file dumps and logs would crowd out what people said
MOST_PER_MOMENT = 400
ALWAYS_SEARCHABLE = (Origin.PERSON, Origin.UPSTREAM, Origin.PLUGIN)  # however old they are
_BREAKS = [re.compile(each) for each in (r"\n\s*\n", r"(?<=[.!?。])\s+|\n", r"\s+")]

TEXT = func.substr(moments.c.text, passages.c.start + 1, passages.c.length)

_ADD = Prepared.insert(passages)
_REMOVE = Prepared(delete(passages).where(passages.c.moment_id == bindparam("moment")))
_COUNT_IN = Prepared(
    update(sessions)
    .values(passage_count=sessions.c.passage_count + bindparam("count"))
    .where(sessions.c.id == bindparam("session"))
    .returning(sessions.c.passage_count)
)


def split(text: str) -> list[tuple[int, int]]:
    """The start and length of each piece. Together they are the whole text."""
    spans, start = [], 0
    while len(text) - start > LONGEST:
        window = (start + LONGEST // 4, start + LONGEST)
        ends = ([found.end() for found in each.finditer(text, *window)] for each in _BREAKS)
        end = next(filter(None, ends), [window[1]])[-1]
        spans.append((start, end - start))
        start = end
    return [*spans, (start, len(text) - start)] if text[start:].strip() else spans


def add_passages(
    db: Connection, owner_id: int, session_id: int | None, moment_id: int, origin: str, text: str
) -> None:
    most = MOST_PER_TOOL_RESULT if origin == Origin.TOOL else MOST_PER_MOMENT
    spans = split(text[: most * LONGEST])[:most]
    if origin == Origin.LOCAL or not spans:
        return
    end = len(spans)
    if session_id is not None:
        end = _COUNT_IN.scalar(db, count=len(spans), session=session_id)
    shared = {"owner_id": owner_id, "session_id": session_id, "moment_id": moment_id}
    for position, (start, length) in enumerate(spans, end - len(spans)):
        own = {"position": position, "start": start, "length": length, "vector": None}
        _add(db, shared | own, text[start : start + length])


def move_passages(db: Connection, source: int, target: int) -> None:
    """Taken out and put back, so that both indexes file them under the new owner."""
    owned = passages.c.owner_id == source
    kept = passages.c["session_id", "moment_id", "position", "start", "length", "vector"]
    query = select(TEXT.label("text"), *kept).where(owned, moments.c.id == passages.c.moment_id)
    rows = [dict(row) for row in db.execute(query.order_by(passages.c.id)).mappings()]
    db.execute(delete(passages).where(owned))
    for row in rows:
        text = row.pop("text")
        _add(db, row | {"owner_id": target}, text)


def _add(db: Connection, values: dict[str, Any], text: str) -> None:
    index_words(db, values["owner_id"], _ADD.new_id(db, indexed=False, **values), text)


def remove_passages(db: Connection, moment_id: int) -> None:
    """Call it before the moment's text changes: the word index is told what to take out."""
    _REMOVE.run(db, moment=moment_id)


def select_passages() -> Select[Any]:
    return select(
        *(passages.c[name] for name in ("id", "owner_id", "moment_id", "session_id", "position")),
        *(moments.c[name] for name in ("time", "role", "origin", "multimodal_summary", "speaker")),
        TEXT.label("text"),
        sessions.c.family_id,
        sessions.c.apart,
        passages.c.start,
    ).select_from(
        passages.join(moments, moments.c.id == passages.c.moment_id).outerjoin(
            sessions, sessions.c.id == passages.c.session_id
        )
    )


class Stored(NamedTuple):
    """A row of `select_passages`. A search reads hundreds, and a tuple's fields are far quicker."""

    id: int
    owner_id: int
    moment_id: int
    session_id: int | None
    position: int
    time: float
    role: str
    origin: str
    multimodal_summary: str
    speaker: str | None
    text: str
    family_id: int | None
    apart: bool | None
    start: int


_BY_ID = Prepared(select_passages().where(among(passages.c.id, "ids")).order_by(passages.c.id))


def read_passages(db: Connection, query: Select[Any]) -> list[Stored]:
    return list(map(Stored._make, db.execute(query).all()))


def passages_by_id(db: Connection, ids: Iterable[int]) -> list[Stored]:
    return list(map(Stored._make, _BY_ID.run(db, ids=list(ids)).fetchall()))


def as_passage(row: Stored, score: float = 0.0, similarity: float = 0.0) -> Passage:
    return Passage(
        moment_id=row.moment_id,
        session_id=row.session_id,
        position=row.position,
        time=row.time,
        role=row.role,
        origin=row.origin,
        text=row.text,
        multimodal_summary=row.multimodal_summary,
        score=score,
        similarity=similarity,
        speaker=row.speaker,
        start=row.start,
    )
