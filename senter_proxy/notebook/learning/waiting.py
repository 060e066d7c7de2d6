"""The messages and facts that the tagger has yet to read."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, bindparam, case, func, select, update

from senter_proxy.models.understanding.tagging import READ, REPLY
from senter_proxy.notebook.content.owners import find_owner
from senter_proxy.notebook.store.database import brief, usually_brief
from senter_proxy.notebook.store.prepared import Prepared, Record, among
from senter_proxy.notebook.store.tables import facts, moments, sessions, unread

BATCH = 8
ENDING = 150  # characters of a long message, where it may be taken off the record

_TEXT = func.substr(moments.c.text, 1, READ)
_replies = moments.alias("replies")
_IN_LANGUAGE = unread.c.is_foreign == bindparam("foreign")


def _messages(*conditions: Any) -> Prepared:
    """The newest first, so that one owner's long history holds up nobody's next conversation."""
    length = func.length(_replies.c.text)
    reply = func.substr(_replies.c.text, case((length > REPLY, length - REPLY + 1), else_=1))
    size = func.length(moments.c.text)
    ending = case((size > READ, func.substr(moments.c.text, size - ENDING + 1)), else_="")
    return Prepared(
        select(unread, _TEXT.label("text"), reply.label("reply"), *sessions.c["apart", "family_id"])
        .add_columns(
            ending.label("ending"), *moments.c["time", "session_id", "parent_id", "speaker"]
        )
        .join(moments, moments.c.id == unread.c.moment_id)
        .join(sessions, sessions.c.id == moments.c.session_id)
        .outerjoin(
            _replies, (_replies.c.id == moments.c.parent_id) & (_replies.c.role == "assistant")
        )
        .where(_IN_LANGUAGE, *conditions)
        .order_by(unread.c.id.desc())
        .limit(BATCH)
    )


_OWNED = unread.c.owner_id == bindparam("owner")
_MESSAGES, _OWN_MESSAGES = _messages(), _messages(_OWNED)
_UNJUDGED = (facts.c.topic.is_(None), ~among(facts.c.id, "deferred"))
_FACTS = Prepared(
    select(*facts.c["id", "owner_id", "text", "origin", "moment_id", "speaker"])
    .add_columns(_TEXT.label("message"), moments.c.session_id, sessions.c.apart)
    .outerjoin(moments, moments.c.id == facts.c.moment_id)
    .outerjoin(sessions, sessions.c.id == moments.c.session_id)
    .where(*_UNJUDGED)
    .order_by(facts.c.id)
    .limit(BATCH)
)
_COUNT_FACTS = Prepared(select(func.count()).select_from(facts).where(*_UNJUDGED))
_LATEST = Prepared(
    select(func.max(moments.c.time)).where(_OWNED, moments.c.id == unread.c.moment_id)
)


@usually_brief
def next_batch(
    db: Connection, urgent: Collection[str], foreign: bool, deferred: Collection[int]
) -> tuple[list[Record], list[Record]]:
    """Facts, and messages in order. `urgent` are the keys of owners whose requests are waiting."""
    owners = filter(None, (find_owner(db, key) for key in urgent))
    languages = (False, True) if foreign else (False,)
    messages = [m for each in owners for f in languages for m in unread_of(db, each, f)]
    messages = messages or [m for each in languages for m in _MESSAGES.all(db, foreign=each)]
    unjudged = _FACTS.all(db, deferred=list(deferred))
    # A message waits for the facts, which may have been made from it already.
    return unjudged, sorted(messages, key=lambda m: m.moment_id) if len(unjudged) < BATCH else []


@brief
def unread_of(db: Connection, owner_id: int, foreign: bool) -> list[Record]:
    return _OWN_MESSAGES.all(db, owner=owner_id, foreign=foreign)


@brief
def count_of(db: Connection, owner_key: str, foreign_too: bool) -> int:
    """No more than a batch in each language."""
    owner_id = find_owner(db, owner_key) or 0
    return sum(len(unread_of(db, owner_id, each)) for each in {False, foreign_too})


@usually_brief
def latest_unread(db: Connection, owner_id: int) -> float | None:
    """When it was said."""
    time: float | None = _LATEST.scalar(db, owner=owner_id)
    return time


@brief
def any_foreign(db: Connection) -> bool:
    return db.scalar(select(unread.c.id).filter_by(is_foreign=True).limit(1)) is not None


def count_unread(db: Connection, foreign: bool, deferred: Collection[int]) -> int:
    messages = select(func.count()).where(unread.c.is_foreign.in_((False, foreign)))
    waiting = _COUNT_FACTS.scalar(db, deferred=[] if foreign else list(deferred))
    return (db.scalar(messages) or 0) + (waiting or 0)


def set_aside(db: Connection, ids: Collection[int]) -> None:
    """Until the multilingual model is there."""
    db.execute(update(unread).where(unread.c.id.in_(ids)).values(is_foreign=True))
