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


def _visible(db: Connection, place: Place, query: Prepared, **values: Any) -> list[Record]:
    newest = query.all(db, owner=place.owner_id, **values)
    return [row for row in reversed(newest) if place.sees(row)]


@brief
def decisions_seen(db: Connection, place: Place) -> list[Decided]:
    return [
        Decided(r.what, r.result, r.time, r.moment_id, place.on_branch(r.session_id, r.moment_id))
        for r in _visible(db, place, _DECISIONS)
    ]


def own_escalations(db: Connection, place: Place) -> list[Escalated]:
    return [
        Escalated(row.reason, row.topics, row.response_summary, row.moment_id)
        for row in _visible(db, place, _OWN_ESCALATIONS, sessions=list(place.branch))
    ]


def was_edited_away(db: Connection, session_id: int, moment_id: int) -> bool:
    """A branch of the same conversation left it behind, and was used more recently."""
    own = db.execute(select(sessions).where(sessions.c.id == session_id)).one()
    forks = select(sessions.c.id).join(moments, moments.c.id == sessions.c.forked_at)
    newer = (sessions.c.family_id == own.family_id, sessions.c.last_touched > own.last_touched)
    return (
        db.scalar(forks.where(*newer, moments.c.session_id == session_id, moments.c.id < moment_id))
        is not None
    )


def said_from(db: Connection, session_id: int, moment_id: int) -> list[tuple[str, str]]:
    """Role and text of that moment, and of those soon after it in the same session."""
    later = (moments.c.session_id == session_id, moments.c.id >= moment_id)
    query = select(moments.c.role, moments.c.text).where(*later, moments.c.origin != Origin.LOCAL)
    return [
        (row.role, row.text) for row in db.execute(query.order_by(moments.c.id).limit(FOLLOWING))
    ]
