"""The person's own statements, and the messages in which the tagger has yet to look for them."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from sqlalchemy import BigInteger, Connection, bindparam, delete, func, select

from senter_proxy.notebook.content.items import Said
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.store.prepared import Prepared, among
from senter_proxy.notebook.store.tables import moments, sessions, statements, unread

NEWEST = 300
MOST_CHANGES = 2000


class Occasion(StrEnum):
    """Why a message is to be read. Its wishes are carried out only while it is new."""

    LATEST = "latest"
    HISTORY = "history"
    AGAIN = "again"


def _reading(*conditions: Any) -> Prepared:
    text = func.substr(moments.c.text, statements.c.start + 1, statements.c.length).label("text")
    return Prepared(
        select(statements, text, *moments.c["time", "session_id", "speaker"])
        .add_columns(*sessions.c["family_id", "apart"], func.length(moments.c.text).label("size"))
        .join(moments, moments.c.id == statements.c.moment_id)
        .join(sessions, sessions.c.id == moments.c.session_id)
        .where(*conditions)
        .order_by(statements.c.moment_id.desc())
        .limit(bindparam("most", type_=BigInteger))
    )


_OWNED = statements.c.owner_id == bindparam("owner")
_IN_MOMENTS = _reading(among(statements.c.moment_id, "ids"))
_NEWEST = _reading(_OWNED)
_anchor = moments.alias("anchor")
_THEN = select(_anchor.c.time).where(_anchor.c.id == bindparam("since")).scalar_subquery()
_CHANGES = _reading(
    _OWNED,
    statements.c.may_be_change == bindparam("yes"),
    # What is imported has later ids than what was said after it.
    (statements.c.moment_id >= bindparam("since")) | (moments.c.time > _THEN),
)
_BEFORE = Prepared(
    select(moments.c.id)
    .where(moments.c.session_id == bindparam("session"), moments.c.id < bindparam("moment"))
    .where(moments.c.role == "user")
    .order_by(moments.c.id.desc())
    .limit(1)
)
_NOTE = Prepared.insert(unread)
_REMOVE = [
    Prepared(delete(t).where(t.c.moment_id == bindparam("id"))) for t in (statements, unread)
]
_UNREAD_AMONG = Prepared(select(unread.c.moment_id).where(among(unread.c.moment_id, "ids")))


def note_unread(db: Connection, owner_id: int, moment_id: int, occasion: Occasion) -> None:
    _NOTE.run(db, owner_id=owner_id, moment_id=moment_id, occasion=occasion.value, is_foreign=False)


def remove_statements(db: Connection, moment_id: int) -> None:
    for removing in _REMOVE:
        removing.run(db, id=moment_id)


def unread_among(db: Connection, moment_ids: Iterable[int]) -> set[int]:
    return {row.moment_id for row in _UNREAD_AMONG.all(db, ids=list(moment_ids))}


def message_before(db: Connection, session_id: int, moment_id: int) -> int | None:
    """The person's own."""
    found: int | None = _BEFORE.scalar(db, session=session_id, moment=moment_id)
    return found


def statements_in(db: Connection, place: Place, moment_ids: Iterable[int]) -> list[Said]:
    return _seen(place, _IN_MOMENTS.all(db, ids=list(moment_ids), most=10 * NEWEST))


def newest_statements(db: Connection, place: Place) -> list[Said]:
    return _seen(place, _NEWEST.all(db, owner=place.owner_id, most=NEWEST))


def changes_since(db: Connection, place: Place, moment_id: int) -> list[Said]:
    named = {"owner": place.owner_id, "yes": True, "since": moment_id}
    return _seen(place, _CHANGES.all(db, **named, most=MOST_CHANGES))


def _seen(place: Place, rows: list[Any]) -> list[Said]:
    return [
        Said(
            text=row.text,
            time=row.time,
            topic=row.topic,
            is_change=bool(row.may_be_change),
            vector=row.vector,
            moment_id=row.moment_id,
            session_id=row.session_id,
            speaker=row.speaker,
            start=row.start,
            follows=row.follows,
            message_length=row.size,
            is_quotable=bool(row.is_quotable),
        )
        for row in rows
        if row.owner_id == place.owner_id and place.sees(row) and place.hears(row.speaker)
    ]
