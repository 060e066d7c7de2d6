"""Old moments fold into summaries. They leave the indexes, and stay in the store."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from sqlalchemy import Connection, Row, delete, insert, select, update

from senter_proxy.language import gist
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.owners import inserted_id
from senter_proxy.notebook.content.passages import remove_passages
from senter_proxy.notebook.content.rewriting import rewrite_moment
from senter_proxy.notebook.store import leases
from senter_proxy.notebook.store.tables import (
    escalations,
    handoff_documents,
    ledgers,
    moments,
    requests,
    sessions,
)

DAY = 86_400
UNIMPORTANT = 0.3
FOLD_UNIMPORTANT_DAYS = 7
FOLD_ALL_DAYS = 30
FOLD_WEEKS_DAYS = 90
SUMMARY_LENGTH = 4000
SUMMARIES = (Origin.WEEK, Origin.MONTH)


@dataclass(frozen=True)
class Compaction:
    folded: int
    summaries: int
    erased: int


def compact(db: Connection, now: float, retention_days: float | None) -> Compaction:
    erased = _erase_before(db, now - retention_days * DAY) if retention_days else 0
    age = now - moments.c.time
    unimportant = (age > FOLD_UNIMPORTANT_DAYS * DAY) & (moments.c.importance < UNIMPORTANT)
    due = moments.c.origin.not_in(SUMMARIES) & (unimportant | (age > FOLD_ALL_DAYS * DAY))
    into_weeks = _fold(db, due, Origin.WEEK)
    weeks_due = (moments.c.origin == Origin.WEEK) & (age > (FOLD_WEEKS_DAYS + 7) * DAY)
    into_months = _fold(db, weeks_due, Origin.MONTH)
    db.execute(delete(ledgers).where(ledgers.c.time < now - FOLD_UNIMPORTANT_DAYS * DAY))
    return Compaction(sum(into_weeks + into_months), len(into_weeks + into_months), erased)


def compact_once(
    db: Connection, now: float, retention_days: float | None, hours: float
) -> Compaction | None:
    """Unless some replica has in that many hours, less a margin for those that come round early."""
    is_due = leases.take(db, "compact", None, hours * 3600 * 0.9)
    return compact(db, now, retention_days) if is_due else None


def _fold(db: Connection, due: Any, into: Origin) -> list[int]:
    """Returns how many moments went into each summary."""
    query = select(moments.c.id, moments.c.owner_id, moments.c.time, sessions.c.apart)
    query = query.add_columns(moments.c.session_id).select_from(
        moments.outerjoin(sessions, sessions.c.id == moments.c.session_id)
    )
    groups = defaultdict(list)
    for row in db.execute(
        query.where(due, moments.c.folded_into.is_(None)).order_by(moments.c.id)
    ).all():
        day = date.fromtimestamp(row.time)
        first = day - timedelta(days=day.weekday()) if into is Origin.WEEK else day.replace(day=1)
        # A conversation that is kept apart gets a summary of its own.
        groups[row.owner_id, row.session_id if row.apart else None, first].append(row.id)
    for (owner_id, session_id, first), moment_ids in groups.items():
        summary = _summary_row(db, owner_id, session_id, into, first)
        for moment_id in moment_ids:
            remove_passages(db, moment_id)
            db.execute(
                update(moments).values(folded_into=summary.id).where(moments.c.id == moment_id)
            )
        rewrite_moment(db, summary, _summary_text(db, summary.id, into, first))
    return [len(moment_ids) for moment_ids in groups.values()]


def _summary_row(
    db: Connection, owner_id: int, session_id: int | None, period: Origin, first: date
) -> Row[Any]:
    start = datetime.combine(first, time()).timestamp()
    identity = {"owner_id": owner_id, "session_id": session_id, "origin": period, "time": start}
    existing = select(moments).filter_by(**identity, folded_into=None)
    if db.execute(existing).first() is None:
        blank = dict.fromkeys(("text", "content_hash", "multimodal_summary"), "")
        values = identity | blank | {"role": "summary", "concepts": [], "importance": 0.5}
        inserted_id(db, insert(moments).values(values))
    return db.execute(existing).one()


def _summary_text(db: Connection, summary_id: int, period: Origin, first: date) -> str:
    sources = (
        select(moments)
        .where(moments.c.folded_into == summary_id)
        .order_by(moments.c.time, moments.c.id)
    )
    said: list[tuple[str, str]] = []
    for source in db.execute(sources):
        if source.origin == Origin.WEEK:
            said += [line.partition(": ")[::2] for line in source.text.splitlines()[1:]]
        elif source.origin in (Origin.PERSON, Origin.UPSTREAM):
            said.append((source.role, source.text))
    body = gist.summary_of(said, SUMMARY_LENGTH)
    title = f"Week of {first.day} {first:%B %Y}" if period is Origin.WEEK else f"{first:%B %Y}"
    return f"{title}\n{body}" if body else ""


def _erase_before(db: Connection, limit: float) -> int:
    old = db.execute(select(moments).where(moments.c.time < limit, moments.c.text != "")).all()
    for moment in old:
        rewrite_moment(db, moment, "")
    blank = update(sessions).values(task="", summary="", pending=[], summarised_to=None)
    db.execute(blank.where(sessions.c.created_at < limit))
    db.execute(delete(escalations).where(escalations.c.when < limit))
    db.execute(delete(ledgers).where(ledgers.c.time < limit))
    # A handoff of today may quote a moment of any age.
    expired = select(requests.c.id).where(requests.c.time < limit)
    quoting = handoff_documents.c.owner_id.in_({moment.owner_id for moment in old})
    db.execute(
        delete(handoff_documents).where(quoting | handoff_documents.c.last_request.in_(expired))
    )
    db.execute(delete(requests).where(requests.c.time < limit))
    return len(old)
