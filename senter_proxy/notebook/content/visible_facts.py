"""Reading the facts that a conversation may see, which nearly every request does.

A conversation that is kept apart reads only its own. The facts that an owner's other conversations
share are kept in memory, and read again when a few sums over them have changed. That shows a change
by any process, and relies on a fact's text never changing.
"""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from cachetools import LRUCache
from sqlalchemy import Connection, Engine, Text, bindparam, cast, func, literal_column, select, true

from senter_proxy.notebook.content.items import Fact, Review
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.store.database import usually_brief
from senter_proxy.notebook.store.prepared import Prepared, Record, among
from senter_proxy.notebook.store.tables import facts, moments, sessions

MOST_KEPT = 40_000  # facts, of all owners

_COPIED = (
    "id",
    "text",
    "kind",
    "origin",
    "topic",
    "vector",
    "asked",
    "pin",
    "speaker",
    "moment_id",
    "session_id",
)
_OWNED = facts.c.owner_id == bindparam("owner")
_UNTIL = facts.c.id <= bindparam("last")
_WITH_SOURCES = (
    select(facts, moments.c.session_id, sessions.c.family_id, sessions.c.apart)
    .outerjoin(moments, moments.c.id == facts.c.moment_id)
    .outerjoin(sessions, sessions.c.id == moments.c.session_id)
    .order_by(facts.c.created_at, facts.c.moment_id.nulls_last(), facts.c.id)
)
_ALL = Prepared(_WITH_SOURCES.where(_OWNED))
_SHARED = Prepared(
    _WITH_SOURCES.where(_OWNED, _UNTIL, facts.c.id > bindparam("after")).where(
        sessions.c.apart.is_not(True)
    )
)
_SAID_IN_BRANCH = select(moments.c.id).where(among(moments.c.session_id, "sessions"))
_OF_BRANCH = Prepared(_WITH_SOURCES.where(facts.c.moment_id.in_(_SAID_IN_BRANCH.correlate(None))))
_COMMA: Any = literal_column("','")  # as a string, it would be left for SQLAlchemy to fill in
_SUMMING = select(
    func.sum(facts.c.id),
    func.max(facts.c.id).label("last"),
    func.max(facts.c.created_at),  # the id of a fact that was rolled back is given again
    func.count(func.length(facts.c.vector)),
    func.sum(facts.c.replaced_by),
    func.sum(facts.c.moment_id),
    func.count(facts.c.topic),
    func.count(facts.c.asked),
    func.sum(facts.c.id * func.length(facts.c.kind)),  # no two kinds are equally long
    # Going off the record hides a conversation's earlier facts.
    select(func.count())
    .where(sessions.c.owner_id == bindparam("owner"), sessions.c.off_record == true())
    .where(sessions.c.apart)
    .scalar_subquery(),
    # Listed, since in a sum confirming one fact can cancel out rejecting another.
    *(
        func.aggregate_strings(cast(facts.c.id, Text) + each, _COMMA)
        for each in facts.c["review", "pin"]
    ),
).where(_OWNED)
_SUMS = Prepared(_SUMMING)
_SUMS_UNTIL = Prepared(_SUMMING.where(_UNTIL))


class _Shared(NamedTuple):
    sums: Record
    facts: list[tuple[Record, Fact]]
    families: set[int]
    sessions: set[int]


_kept: LRUCache[tuple[Engine, int | None], _Shared] = LRUCache(
    MOST_KEPT, lambda shared: min(MOST_KEPT, 10 + len(shared.facts))
)
_keeping = threading.Lock()


def facts_seen(db: Connection, place: Place) -> Sequence[tuple[Record, Fact]]:
    """Every fact that this place may see, replaced ones too, oldest first, each with its row."""
    found = _in_scope(db, place)
    return [each for each in found if each[0].speaker is None or place.hears(each[0].speaker)]


def is_in_use(row: Record) -> bool:
    return row.replaced_by is None and row.review in (None, Review.CONFIRMED)


def _in_scope(db: Connection, place: Place) -> Sequence[tuple[Record, Fact]]:
    if place.sees_all:
        rows = _ALL.all(db, owner=place.owner_id)
    elif place.apart:
        rows = _OF_BRANCH.all(db, sessions=list(place.branch))
    else:
        shared = _shared(db, place.owner_id)
        if place.family_id not in shared.families and shared.sessions.isdisjoint(place.branch):
            return shared.facts
        return [
            (row, fact.once(_as_own) if place.on_branch(row.session_id, row.moment_id) else fact)
            for row, fact in shared.facts
            if place.sees(row)
        ]
    return [(row, _fact(row, place)) for row in rows if place.sees(row)]


def fact_rows(db: Connection, place: Place) -> list[Record]:
    return [row for row, _ in facts_seen(db, place)]


@usually_brief
def current_facts(db: Connection, place: Place) -> list[Fact]:
    return [fact for row, fact in facts_seen(db, place) if is_in_use(row)]


def withdrawn_facts(db: Connection, place: Place) -> list[Fact]:
    """Wordings that were replaced or rejected, and have not been stated again."""
    seen = facts_seen(db, place)
    gone = [
        replace(fact, text=row.cited) if row.cited else fact
        for row, fact in seen
        if row.replaced_by or row.review == Review.REJECTED
    ]
    standing = {fact.wording for row, fact in seen if is_in_use(row)} if gone else set()
    return [fact for fact in gone if fact.wording not in standing]


def _shared(db: Connection, owner_id: int | None) -> _Shared:
    sums, key = _SUMS.one(db, owner=owner_id), (db.engine, owner_id)
    with _keeping:
        known = _kept.get(key) or _Shared(None, [], set(), set())
    if known.sums != sums:
        found = _read_again(db, owner_id, known, sums.last)
        said = [row for row, _ in found if row.session_id is not None]
        known = _Shared(sums, found, {r.family_id for r in said}, {r.session_id for r in said})
        with _keeping:
            _kept[key] = known
    return known


def _read_again(
    db: Connection, owner_id: int | None, known: _Shared, last: int | None
) -> list[tuple[Record, Fact]]:
    """Most changes only add newer facts, and then only those are read."""
    if known.facts and known.sums == _SUMS_UNTIL.one(db, owner=owner_id, last=known.sums.last):
        added = _SHARED.all(db, owner=owner_id, after=known.sums.last, last=last)
        if not added or _age(added[0]) >= _age(known.facts[-1][0]):
            return [*known.facts, *((row, _fact(row)) for row in added)]
    unchanged, rows = dict(known.facts), _SHARED.all(db, owner=owner_id, after=0, last=last)
    return [(row, unchanged.get(row) or _fact(row)) for row in rows]


def _age(row: Record) -> tuple[float, bool, int]:
    return row.created_at, row.moment_id is None, row.moment_id or 0


def _as_own(fact: Fact) -> Fact:
    return replace(fact, own=True)


def _fact(row: Record, place: Place | None = None) -> Fact:
    own = place is not None and place.on_branch(row.session_id, row.moment_id)
    return Fact(
        **{name: getattr(row, name) for name in _COPIED},
        time=row.created_at,
        is_change=bool(row.is_change),
        own=own,
    )
