"""The messages that wait for `notebook.writer`. Rows outlast a restart, and replicas claim them."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import ColumnElement, Connection, delete, func, select, true, update

from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import for_writer, moments, sessions, unread

MOST_PAID_TRIES = 3
FIRST_PAUSE_S, LONGEST_PAUSE_S = 60.0, 6 * 3600.0

_ADD = Prepared.insert(for_writer)
_WAITING = for_writer.join(moments, moments.c.id == for_writer.c.moment_id).join(
    sessions, sessions.c.id == moments.c.session_id
)


@dataclass(frozen=True)
class Caller:
    """How a message was sent, less the key. The writer's upstream may name no model or format."""

    owner_key: str
    format: str
    model: str
    has_key: bool


@dataclass(frozen=True)
class Resting:
    """One speaker's part in a session."""

    session_id: int
    speaker: str | None
    caller: Caller


@dataclass(frozen=True)
class Due:
    now: float
    after_s: float  # of rest
    foreign: bool  # the tagger will also read what is not in English


@dataclass(frozen=True)
class Claim:
    ids: list[int]
    until: float  # it also tells this claim from a later one

    @property
    def rows(self) -> ColumnElement[bool]:
        return for_writer.c.id.in_(self.ids) & (for_writer.c.not_before == self.until)


def note_for_writer(db: Connection, owner_id: int, moment_id: int, caller: Caller) -> None:
    untried = {"not_before": 0.0, "tries": 0, "paid_tries": 0}
    _ADD.run(db, owner_id=owner_id, moment_id=moment_id, **asdict(caller), **untried)


def resting(db: Connection, due: Due, session_id: int | None = None) -> list[Resting]:
    """Oldest first. The tagger reads them before, since it is what finds "off the record"."""
    kin, said = sessions.alias("kin"), moments.alias("said")
    in_family = kin.c.family_id == sessions.c.family_id
    is_going_on = (
        select(kin.c.id).where(in_family, kin.c.last_touched > due.now - due.after_s).exists()
    )
    is_unread = (
        select(unread.c.id)
        .where(in_family, said.c.session_id == kin.c.id, unread.c.moment_id == said.c.id)
        .where(unread.c.is_foreign.in_((False, due.foreign)))
        .exists()
    )
    latest = (
        select(func.max(for_writer.c.id).label("id"), *moments.c["session_id", "speaker"])
        .select_from(_WAITING)
        .where(~is_going_on, ~is_unread, sessions.c.id == session_id if session_id else true())
        .group_by(*moments.c["session_id", "speaker"])
        .having(func.max(for_writer.c.not_before) <= due.now)
        .subquery()
    )
    callers = for_writer.c["owner_key", "format", "model", "has_key"]
    query = select(*latest.c["session_id", "speaker"], *callers).where(
        for_writer.c.id == latest.c.id
    )
    rows = db.execute(query.order_by(for_writer.c.id))
    return [Resting(session, speaker, Caller(*how)) for session, speaker, *how in rows]


def claim(db: Connection, ids: list[int], now: float, seconds: float) -> Claim | None:
    """It counts as paid for from now, so that a crash cannot repeat it without end."""
    free = (for_writer.c.id.in_(ids), for_writer.c.not_before <= now)
    if db.scalar(select(func.count()).where(*free)) != len(ids):
        return None
    counted = {each.name: each + 1 for each in for_writer.c["tries", "paid_tries"]}
    db.execute(update(for_writer).where(*free).values(not_before=now + seconds, **counted))
    return Claim(ids, now + seconds)


def finish(db: Connection, held: Claim) -> bool:
    """Returns whether the claim still held."""
    return db.execute(delete(for_writer).where(held.rows)).rowcount == len(held.ids)


def put_off(db: Connection, held: Claim, now: float, was_paid: bool) -> bool:
    """Returns whether some of it has been given up."""
    if not was_paid:
        db.execute(
            update(for_writer).where(held.rows).values(paid_tries=for_writer.c.paid_tries - 1)
        )
    spent = delete(for_writer).where(held.rows, for_writer.c.paid_tries >= MOST_PAID_TRIES)
    is_given_up = db.execute(spent).rowcount > 0
    tries = db.scalar(select(func.max(for_writer.c.tries)).where(held.rows)) or 1
    pause = min(FIRST_PAUSE_S * 4 ** min(tries - 1, 10), LONGEST_PAUSE_S)
    db.execute(update(for_writer).where(held.rows).values(not_before=now + pause))
    return is_given_up


def pass_over(db: Connection, ids: Collection[int], now: float) -> None:
    db.execute(delete(for_writer).where(for_writer.c.id.in_(ids), for_writer.c.not_before <= now))


def withdraw(db: Connection, family_id: int) -> None:
    _drop(db, sessions.c.family_id == family_id)


def expire(db: Connection, before: float) -> None:
    _drop(db, moments.c.time < before)


def _drop(db: Connection, condition: ColumnElement[bool]) -> None:
    found = select(for_writer.c.id).select_from(_WAITING).where(condition).correlate(None)
    db.execute(delete(for_writer).where(for_writer.c.id.in_(found)))
