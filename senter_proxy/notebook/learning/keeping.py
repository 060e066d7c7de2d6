"""Storing what was found in a message: its statements, and those of them that are facts."""

from sqlalchemy import Connection, select

from senter_proxy.language.statements import Statement, gives_a_new_figure
from senter_proxy.language.tags import OTHER_TOPIC, Part, Role
from senter_proxy.language.text import normalise
from senter_proxy.notebook.content.facts import LEARNED, add_fact, reject, replace_corrected
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.statements import Occasion, message_before
from senter_proxy.notebook.content.visible_facts import fact_rows, is_in_use
from senter_proxy.notebook.content.wording import our_quotation
from senter_proxy.notebook.learning.reading import Found, Reading, is_change
from senter_proxy.notebook.store.prepared import Prepared, Record
from senter_proxy.notebook.store.tables import sources, statements

_KINDS = {
    "household": "contact",
    "diet": "preference",
    "style": "preference",
    "taste": "preference",
}
_ADD = Prepared.insert(statements)


def keep(db: Connection, place: Place, message: Record, reading: Reading, learns: bool) -> None:
    is_taught = reading.wishes(Role.REMEMBER)
    where = {"owner_id": message.owner_id, "moment_id": message.moment_id}
    follows = message_before(db, message.session_id, message.moment_id)
    for found in reading.found:
        _ADD.run(
            db,
            **where,
            follows=follows,
            start=found.start,
            length=len(found.text),
            topic=found.topic,
            is_quotable=found.is_quotable,
            may_be_change=found.may_be_change,
            vector=found.vector,
        )
        for part in found.lasting if learns or is_taught else ():
            # "Make that Friday" lasts only if what it changes does.
            matters = found.outdates or not is_change(part) or part.topic != OTHER_TOPIC
            if matters and _is_new(db, place, message, part):
                _add(db, place, message, found, part, "taught" if is_taught else LEARNED)
    quoted = our_quotation(message.reply or "")
    if quoted and reading.objects and message.occasion != Occasion.AGAIN:
        quoting = select(sources.c.from_moment).filter_by(moment_id=message.parent_id)
        source = db.scalar(quoting.where(sources.c.from_moment.is_not(None)))
        reject(db, place, [(quoted.rstrip("."), source or message.parent_id)], message.time)


def _is_new(db: Connection, place: Place, message: Record, part: Part) -> bool:
    words = normalise(part.text)
    for row in fact_rows(db, place):
        # Reading a message again must not undo an edit or a rejection.
        is_decided = row.created_at >= message.time and not is_in_use(row)
        if row.moment_id == message.moment_id or is_decided:
            known = normalise(row.cited or row.text)
            if known == words or (row.moment_id == message.moment_id and _nested(known, words)):
                return False
    return True


def _nested(one: str, other: str) -> bool:
    return one in other or other in one


def _add(
    db: Connection, place: Place, message: Record, found: Found, part: Part, origin: str
) -> None:
    fact = Statement(part.text.rstrip(".。"), _KINDS.get(part.topic, "note"))
    is_explicit = is_change(part) or gives_a_new_figure(fact.text)
    known = {
        "topic": part.topic,
        "is_change": found.outdates or is_explicit,
        "vector": found.vector,
    }
    fact_id = add_fact(
        db, place, fact, origin, message.moment_id, message.time, None, asked=found.asked, **known
    )
    if is_explicit:
        replace_corrected(db, place, fact_id)
