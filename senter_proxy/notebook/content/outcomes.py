"""Reading back decisions, escalations and what came after a moment."""

from typing import Any

from sqlalchemy import Connection, Table, bindparam, select

from senter_proxy.notebook.content.items import Decided, Escalated, Origin
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.store.database import brief
from senter_proxy.notebook.store.prepared import Prepared, Record, among
from senter_proxy.notebook.store.tables import decisions, escalations, moments, sessions

NEWEST = 500
FOLLOWING = 40


def _newest(table: Table, *conditions: Any) -> Prepared:
    return Prepared(
        select(table, moments.c.time, moments.c.session_id, sessions.c.family_id, sessions.c.apart)
        .join(moments, moments.c.id == table.c.moment_id)
        .join(sessions, sessions.c.id == moments.c.session_id)
        .where(table.c.owner_id == bindparam("owner"), *conditions)
        .order_by(table.c.id.desc())
        .limit(NEWEST)
    )


_DECISIONS = _newest(decisions)
_OWN_ESCALATIONS = _newest(escalations, among(sessions.c.id, "sessions"))
_OWN, _FORK = sessions.alias("own"), sessions.alias("fork")
_NEWER_FORK = Prepared(
    select(_FORK.c.id).where(
        _OWN.c.id == bindparam("session"),
        _FORK.c.family_id == _OWN.c.family_id,
        _FORK.c.last_touched > _OWN.c.last_touched,
        _FORK.c.forked_at < bindparam("moment"),
        moments.c.id == _FORK.c.forked_at,
        moments.c.session_id == _OWN.c.id,
    )
)
_SAID_FROM = Prepared(
    select(moments.c.role, moments.c.text)
    .where(moments.c.session_id == bindparam("session"), moments.c.id >= bindparam("moment"))
    .where(moments.c.origin != Origin.LOCAL.value)
    .order_by(moments.c.id)
    .limit(FOLLOWING)
)


def _visible(db: Connection, place: Place, query: Prepared, **values: Any) -> list[Record]:
    newest = query.all(db, owner=place.owner_id, **values)
    return [row for row in reversed(newest) if place.sees(row)]


@brief
def decisions_seen(db: Connection, place: Place) -> list[Decided]:
    return [
        Decided(
            r.what,
            r.result,
            r.time,
            r.moment_id,
            r.session_id,
            place.on_branch(r.session_id, r.moment_id),
        )
        for r in _visible(db, place, _DECISIONS)
    ]


def own_escalations(db: Connection, place: Place) -> list[Escalated]:
    return [
        Escalated(row.reason, row.topics, row.response_summary, row.moment_id)
        for row in _visible(db, place, _OWN_ESCALATIONS, sessions=list(place.branch))
    ]


def was_edited_away(db: Connection, session_id: int, moment_id: int) -> bool:
    """A branch of the same conversation left it behind, and was used more recently."""
    return _NEWER_FORK.scalar(db, session=session_id, moment=moment_id) is not None


def said_from(db: Connection, session_id: int, moment_id: int) -> list[tuple[str, str]]:
    """Role and text of that moment, and of those soon after it in the same session."""
    return list(_SAID_FROM.run(db, session=session_id, moment=moment_id))
