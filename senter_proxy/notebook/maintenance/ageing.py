"""Old moments fold into summaries. What was said stays searchable beside them."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, delete, exists, insert, select, update

from senter_proxy.language import gist
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.owners import inserted_id
from senter_proxy.notebook.content.passages import ALWAYS_SEARCHABLE, remove_passages
from senter_proxy.notebook.content.rewriting import rewrite_moment
from senter_proxy.notebook.content.wording import GONE
from senter_proxy.notebook.store import leases
from senter_proxy.notebook.store.slices import Steps, windows
from senter_proxy.notebook.store.tables import (
    escalations,
    handoff_documents,
    ledgers,
    moments,
    passages,
    requests,
    sessions,
)

DAY = 86_400
UNIMPORTANT = 0.3
FOLD_UNIMPORTANT_DAYS = 7
FOLD_ALL_DAYS = 30
FOLD_WEEKS_DAYS = 90
SUMMARY_LENGTH = 4000
MOST_READ = 100  # moments, for one summary
UNWRITTEN = "unwritten"
SUMMARIES = (Origin.WEEK, Origin.MONTH)


@dataclass(frozen=True)
class Compaction:
    folded: int
    summaries: int
    erased: int


def take_turn(db: Connection, hours: float) -> bool:
    """Unless some replica has in that many hours, less a margin for those that come round early."""
    return leases.take(db, "compact", None, hours * 3600 * 0.9)


def compacting(db: Connection, now: float, retention_days: float | None) -> Steps[Compaction]:
    """If it is cut short, the next one finishes its work."""
    erased = (yield from _erase_before(db, now - retention_days * DAY)) if retention_days else 0
    age = now - moments.c.time
    unimportant = (age > FOLD_UNIMPORTANT_DAYS * DAY) & (moments.c.importance < UNIMPORTANT)
    due = moments.c.origin.not_in(SUMMARIES) & (unimportant | (age > FOLD_ALL_DAYS * DAY))
    folded = yield from _fold(db, due, Origin.WEEK)
    weeks_due = (moments.c.origin == Origin.WEEK) & (age > (FOLD_WEEKS_DAYS + 7) * DAY)
    folded += yield from _fold(db, weeks_due, Origin.MONTH)
    yield from _tidy_index(db)
    yield from _delete(db, ledgers, ledgers.c.time < now - FOLD_UNIMPORTANT_DAYS * DAY)
    return Compaction(folded.total(), len(folded), erased)


def _fold(db: Connection, due: Any, into: Origin) -> Steps[Counter[int]]:
    """Returns how many moments went into each summary.

    A summary is marked until it is written, which shows what an earlier compaction left undone.
    """
    folded: Counter[int] = Counter()
    query = select(*moments.c["id", "owner_id", "time", "session_id"], sessions.c.apart)
    query = query.select_from(moments.outerjoin(sessions, sessions.c.id == moments.c.session_id))
    for window in windows(db, moments):
        groups = defaultdict(list)
        for row in db.execute(query.where(window, due, moments.c.folded_into.is_(None))).all():
            day = date.fromtimestamp(row.time)
            first = day - timedelta(day.weekday()) if into is Origin.WEEK else day.replace(day=1)
            # A conversation that is kept apart gets a summary of its own.
            groups[row.owner_id, row.session_id if row.apart else None, first].append(row.id)
        for (owner_id, session_id, first), ids in groups.items():
            summary_id = _summary_row(db, owner_id, session_id, into, first).id
            db.execute(update(moments).values(folded_into=summary_id).where(moments.c.id.in_(ids)))
            db.execute(update(moments).filter_by(id=summary_id).values(content_hash=UNWRITTEN))
            folded[summary_id] += len(ids)
            yield
        yield
    for summary_id in db.scalars(select(moments.c.id).filter_by(content_hash=UNWRITTEN)).all():
        yield from _summarise(db, summary_id)
    return folded


def _tidy_index(db: Connection) -> Steps[None]:
    """Folded tool results and weeks leave it. Earlier releases took out what was said as well."""
    has_passages = exists().where(passages.c.moment_id == moments.c.id)
    folded, stays = moments.c.folded_into.is_not(None), moments.c.origin.in_(ALWAYS_SEARCHABLE)
    leaving = select(moments.c.id).where(folded, ~stays, has_passages)
    missing = select(moments.c.id).where(
        folded, stays, ~has_passages, moments.c.text.not_in(("", GONE))
    )
    for window in windows(db, moments):
        for moment_id in db.scalars(leaving.where(window)).all():
            remove_passages(db, moment_id)
            yield
        for moment_id in db.scalars(missing.where(window).order_by(moments.c.id)).all():
            rewrite_moment(db, moment := _moment(db, moment_id), moment.text)
            yield
        yield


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


def _summarise(db: Connection, summary_id: int) -> Steps[None]:
    # `gist` remembers each message's line, so the last step, which must read afresh, is quick.
    for said in _weightiest(db, _moment(db, summary_id)):
        gist.summary_of([said], SUMMARY_LENGTH)
        yield
    summary = _moment(db, summary_id)
    body = gist.summary_of(_weightiest(db, summary), SUMMARY_LENGTH)
    first, is_week = date.fromtimestamp(summary.time), summary.origin == Origin.WEEK
    title = f"Week of {first.day} {first:%B %Y}" if is_week else f"{first:%B %Y}"
    rewrite_moment(db, summary, f"{title}\n{body}" if body else "")
    db.execute(update(moments).filter_by(id=summary_id).values(content_hash=""))
    yield


def _weightiest(db: Connection, summary: Row[Any]) -> list[tuple[str, str]]:
    """The role and text of what a summary is made from, in order."""
    days = 8 if summary.origin == Origin.WEEK else 32
    chosen = select(moments.c.id).where(
        moments.c.owner_id == summary.owner_id,
        moments.c.time.between(summary.time - DAY, summary.time + days * DAY),
        moments.c.folded_into == summary.id,
        moments.c.origin.in_((Origin.PERSON, Origin.UPSTREAM, Origin.WEEK)),
    )
    chosen = chosen.order_by(moments.c.importance.desc(), moments.c.id.desc()).limit(MOST_READ)
    sources = select(*moments.c["origin", "role", "text"]).where(moments.c.id.in_(chosen))
    said: list[tuple[str, str]] = []
    for source in db.execute(sources.order_by(moments.c.time, moments.c.id)).all():
        if source.origin == Origin.WEEK:
            said += [line.partition(": ")[::2] for line in source.text.splitlines()[1:]]
        else:
            said.append((source.role, source.text))
    return said


def _erase_before(db: Connection, limit: float) -> Steps[int]:
    erased = 0
    # Only an imported session is younger than its moments.
    is_renewed = exists().where(
        sessions.c.id == moments.c.session_id, sessions.c.created_at >= limit
    )
    old = select(moments.c.id).where(moments.c.time < limit, moments.c.text != "", ~is_renewed)
    for window in windows(db, moments):
        for moment_id in db.scalars(old.where(window)).all():
            rewrite_moment(db, moment := _moment(db, moment_id), "")
            # A handoff of today may quote a moment of any age.
            db.execute(delete(handoff_documents).filter_by(owner_id=moment.owner_id))
            erased += 1
            yield
        yield
    blank = update(sessions).values(task="", summary="", pending=[], summarised_to=None)
    for window in windows(db, sessions):
        db.execute(blank.where(window, sessions.c.created_at < limit))
        yield
    yield from _delete(db, escalations, escalations.c.when < limit)
    yield from _delete(db, ledgers, ledgers.c.time < limit)
    expired = select(requests.c.id).where(requests.c.time < limit)
    yield from _delete(db, handoff_documents, handoff_documents.c.last_request.in_(expired))
    yield from _delete(db, requests, requests.c.time < limit)
    return erased


def _moment(db: Connection, moment_id: int) -> Row[Any]:
    return db.execute(select(moments).where(moments.c.id == moment_id)).one()


def _delete(db: Connection, table: Table, condition: ColumnElement[bool]) -> Steps[None]:
    for window in windows(db, table):
        db.execute(delete(table).where(window, condition))
        yield
