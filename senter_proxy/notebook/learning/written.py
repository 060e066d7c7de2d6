"""What the writer is given from the notebook, and which of its facts the notebook keeps."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import Connection, func, select, update

from senter_proxy.language.statements import Statement
from senter_proxy.language.text import normalise, stems
from senter_proxy.models.understanding.tagging import READ
from senter_proxy.notebook.content.facts import WRITTEN, add_fact, overlap
from senter_proxy.notebook.content.for_writer import Claim, Resting, finish
from senter_proxy.notebook.content.items import Fact, Origin, Pin, Review
from senter_proxy.notebook.content.sessions import Place, place_of
from senter_proxy.notebook.content.visible_facts import fact_rows, facts_seen, is_in_use
from senter_proxy.notebook.store.prepared import Record
from senter_proxy.notebook.store.tables import facts, for_writer, moments, sessions

MOST_MESSAGES = 60  # in one batch

_replies = moments.alias("replies")
_MESSAGES = (
    select(
        *for_writer.c["id", "owner_id", "moment_id", "paid_tries"], *moments.c["time", "speaker"]
    )
    .add_columns(func.substr(moments.c.text, 1, READ).label("text"), _replies.c.text.label("reply"))
    .add_columns(*sessions.c["apart", "family_id", "off_record"])
    .join(moments, moments.c.id == for_writer.c.moment_id)
    .join(sessions, sessions.c.id == moments.c.session_id)
    # Our own answers quote the notebook.
    .outerjoin(
        _replies, (_replies.c.id == moments.c.parent_id) & (_replies.c.origin == Origin.UPSTREAM)
    )
    .order_by(moments.c.id)
    .limit(MOST_MESSAGES)
)


@dataclass(frozen=True)
class Material:
    messages: list[Record]
    facts: list[Fact]  # in use, as that conversation and speaker see them
    rejected: list[Fact]


@dataclass(frozen=True)
class Written:
    said: Statement
    message: Record
    cited: str  # as the message has it
    replaces: int | None


def material_for(db: Connection, rest: Resting) -> Material:
    its_own = (moments.c.session_id == rest.session_id, moments.c.speaker == rest.speaker)
    messages = list(db.execute(_MESSAGES.where(*its_own)))
    seen = facts_seen(db, place_of(db, messages[0])) if messages else []
    rejected = [fact for row, fact in seen if row.review == Review.REJECTED]
    return Material(messages, [fact for row, fact in seen if is_in_use(row)], rejected)


def is_unchanged(db: Connection, given: Material) -> bool:
    """Nothing of it has been forgotten or withdrawn. Any fact may have been made from any part."""
    ids = [each.id for each in given.messages]
    now = db.execute(_MESSAGES.where(for_writer.c.id.in_(ids))).all()
    if [(m.text, m.reply, m.off_record) for m in now] != [
        (m.text, m.reply, m.off_record) for m in given.messages
    ]:
        return False
    left = fact_rows(db, place_of(db, now[0]))
    standing = {row.id for row in left if row.review != Review.REJECTED}
    return all(fact.id in standing for fact in given.facts)


def keep_written(
    db: Connection, held: Claim, given: Material, written: list[Written]
) -> Counter[str] | None:
    """Counts what became of them. None: it was overtaken, and nothing is kept."""
    if not (is_unchanged(db, given) and finish(db, held)):
        return None
    place = place_of(db, given.messages[0])
    in_order = sorted(written, key=lambda each: each.message.moment_id)
    return Counter(_keep(db, place, each) for each in in_order)


def _keep(db: Connection, place: Place, new: Written) -> str:
    rows, message = fact_rows(db, place), new.message
    if any(_revives(new, row) for row in rows):
        return "rejected"
    old = next((r for r in rows if r.id == new.replaces and _may_replace(message, r)), None)
    twin = next((row for row in reversed(rows) if _repeats(new, row)), None)
    if twin is None:
        source = (message.moment_id, message.time)
        add_fact(db, place, new.said, WRITTEN, *source, old and old.id, cited=new.cited)
        return "updated" if old else "added"
    if old and is_in_use(twin) and rows.index(old) < rows.index(twin):
        # The tagger has the news already, and could not tell what it outdates.
        db.execute(update(facts).filter_by(id=old.id).values(replaced_by=twin.id))
        return "updated"
    return "known"


def _may_replace(message: Record, row: Record) -> bool:
    is_protected = row.review == Review.CONFIRMED or row.pin == Pin.PINNED
    is_earlier = (row.created_at, row.moment_id or 0) <= (message.time, message.moment_id)
    return is_in_use(row) and is_earlier and row.speaker == message.speaker and not is_protected


def _revives(new: Written, row: Record) -> bool:
    if row.review != Review.REJECTED:
        return False
    if row.moment_id == new.message.moment_id and overlap(new.cited, row.cited or row.text):
        return True
    known = {stems(each) for each in (row.text, row.cited) if each}
    return stems(new.said.text) in known or stems(new.cited) in known


def _repeats(new: Written, row: Record) -> bool:
    known, cited = normalise(row.text), normalise(new.cited)
    is_same_message = row.moment_id == new.message.moment_id
    if known in (normalise(new.said.text), cited):
        # One that was edited after this was said must stay so.
        return is_in_use(row) or is_same_message or row.created_at >= new.message.time
    if not is_same_message or row.origin == WRITTEN:
        return False
    rest = stems(new.cited) - stems(row.text)
    return cited in known or (known in cited and not rest & stems(new.said.text))
