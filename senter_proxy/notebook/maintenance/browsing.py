"""One owner's facts, sessions, decisions and moments, a page at a time and newest first."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from senter_proxy.failure import Quotable
from senter_proxy.notebook.content.items import Passage, Review, belongs_in_profile
from senter_proxy.notebook.store.matching import holds_word
from senter_proxy.notebook.store.tables import MOMENT_FIELDS, decisions, facts, moments, sessions
from senter_proxy.turn import Json

SOURCE_LENGTH = 600  # characters
MOST_WORDS = 12
_SESSION_FIELDS = sessions.c[
    "id", "created_at", "last_touched", "task", "task_status", "summary", "pending", "apart"
]
NOT_ERASED = (moments.c.text != "") | (moments.c.multimodal_summary != "")
SET_ASIDE = facts.c.review.in_([Review.DOUBTED, Review.REJECTED])
IN_USE = facts.c.replaced_by.is_(None) & (facts.c.review.is_(None) | ~SET_ASIDE)


class Missing(Quotable):
    pass


@dataclass(frozen=True)
class Page:
    owner_id: int
    words: str  # each must be in a row, in any case
    offset: int
    limit: int


Reader = Callable[[Connection, Page], Json]


def fact_page(db: Connection, page: Page, history: bool = False) -> Json:
    """Those in use, and with `history` the doubted and the rejected as well."""
    wanted = facts.c.replaced_by.is_(None) if history else IN_USE
    return page_of_facts(db, page, wanted, facts.c.id.desc())


def page_of_facts(
    db: Connection, page: Page, wanted: ColumnElement[bool], *order: ColumnElement[Any]
) -> Json:
    """Each with the message that it came from and the facts that it replaced."""
    source = func.substr(moments.c.text, 1, SOURCE_LENGTH).label("source")
    own = facts.c["id", "created_at", "text", "kind", "origin", "moment_id", "replaced_by"]
    marks = facts.c["topic", "speaker", "asked", "review", "pin"]
    query = (
        select(*own, *marks, moments.c.session_id, source)
        .outerjoin(moments, moments.c.id == facts.c.moment_id)
        .where(facts.c.owner_id == page.owner_id)
    )
    replaced = defaultdict(list)
    newest_first = query.order_by(facts.c.id.desc())
    for row in db.execute(newest_first.where(facts.c.replaced_by.is_not(None))).mappings():
        replaced[row["replaced_by"]].append(dict(row))
    listed = _page(db, query.where(wanted).order_by(*order), page, facts.c.text)
    for fact in listed["items"]:
        fact["in_profile"] = belongs_in_profile(fact["topic"], fact["pin"])
        fact["history"] = history = replaced.pop(fact["id"], [])
        for earlier in history:
            history += replaced.pop(earlier["id"], [])
    return listed


def conversations(owner_id: int) -> Select[Any]:
    """One row for all the branches of each, that of the latest. None for one that is forgotten."""
    family = sessions.alias("family")
    of_family = family.c.family_id == sessions.c.family_id
    held = (of_family, moments.c.session_id == family.c.id, NOT_ERASED)
    latest = (
        select(family.c.id)
        .where(of_family)
        .order_by(family.c.last_touched.desc(), family.c.id.desc())
    )
    count = select(func.count()).where(*held).scalar_subquery()
    return select(sessions, count.label("moments")).where(
        sessions.c.owner_id == owner_id,
        sessions.c.id == latest.limit(1).scalar_subquery(),
        select(moments.c.id).where(*held).exists(),
    )


def of_conversation(family_id: int) -> ColumnElement[bool]:
    return moments.c.session_id.in_(select(sessions.c.id).filter_by(family_id=family_id))


def session_page(db: Connection, page: Page) -> Json:
    query = conversations(page.owner_id)
    shown: list[Any] = [*_SESSION_FIELDS, query.selected_columns.moments]
    query = query.with_only_columns(*shown)
    newest_first = query.order_by(sessions.c.last_touched.desc(), sessions.c.id.desc())
    return _page(db, newest_first, page, sessions.c.task + " " + sessions.c.summary)


def session(db: Connection, page: Page, session_id: int) -> Json:
    """The moments of all its branches, in the order in which they were said."""
    owned = (sessions.c.id == session_id, sessions.c.owner_id == page.owner_id)
    fields = select(*_SESSION_FIELDS, sessions.c.family_id)
    found = db.execute(fields.where(*owned)).mappings().first()
    if found is None:
        raise Missing(f"there is no s_{session_id}")
    query = select(*MOMENT_FIELDS).where(of_conversation(found["family_id"]), NOT_ERASED)
    return {"session": dict(found)} | _page(db, query.order_by(moments.c.id), page, moments.c.text)


def decision_page(db: Connection, page: Page) -> Json:
    query = (
        select(*decisions.c["id", "moment_id", "what", "result"], *moments.c["time", "session_id"])
        .join(moments, moments.c.id == decisions.c.moment_id)
        .where(decisions.c.owner_id == page.owner_id)
        .order_by(decisions.c.id.desc())
    )
    return _page(db, query, page, decisions.c.what + " " + decisions.c.result)


def moment_page(db: Connection, page: Page) -> Json:
    query = select(*MOMENT_FIELDS).where(moments.c.owner_id == page.owner_id, NOT_ERASED)
    return _page(
        db, query.order_by(moments.c.time.desc(), moments.c.id.desc()), page, moments.c.text
    )


def page_of_passages(found: Sequence[Passage], page: Page) -> Json:
    """Search results in the shape of moments, each with its best passage for its text."""
    best: dict[int | None, Passage] = {}
    for passage in found:
        best.setdefault(passage.moment_id, passage)
    shared = ("session_id", "time", "role", "origin", "text", "multimodal_summary")
    rows = [
        {"id": p.moment_id} | {name: getattr(p, name) for name in shared} for p in best.values()
    ]
    return _cut(rows[page.offset :], page)


def _page(db: Connection, query: Select[Any], page: Page, text: ColumnElement[str]) -> Json:
    words = page.words.replace("\0", " ").split()[:MOST_WORDS]
    matching = query.where(*(holds_word(text, word) for word in words))
    rows = db.execute(matching.offset(page.offset).limit(page.limit + 1)).mappings()
    return _cut([dict(row) for row in rows], page)


def _cut(rows: list[Json], page: Page) -> Json:
    return {"items": rows[: page.limit], "more": len(rows) > page.limit}
