"""Lasting statements about the owner. A correction replaces a fact, and the old one is kept."""

import math

from sqlalchemy import Connection, func, insert, select, update

from senter_proxy.language import statements
from senter_proxy.language.secrets import masked
from senter_proxy.language.statements import Statement
from senter_proxy.language.superseding import supersedes
from senter_proxy.language.text import normalise, stems
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.marks import lift_mark
from senter_proxy.notebook.content.owners import inserted_id
from senter_proxy.notebook.content.sessions import Place
from senter_proxy.notebook.content.sources import link, of_moment
from senter_proxy.notebook.content.visible_facts import current_facts, current_rows, fact_rows
from senter_proxy.notebook.store.prepared import Record
from senter_proxy.notebook.store.tables import facts, moments, passages
from senter_proxy.notebook.store.word_index import matching_passages

KINDS = ("contact", "preference", "note")
RECURS = 3  # messages that name a person, before the person is noted


def add_fact(
    db: Connection,
    place: Place,
    said: Statement,
    origin: str,
    moment_id: int | None,
    now: float,
    replacing: int | None = None,
) -> int | None:
    """Returns its id. With `replacing`, that fact gives way, and no other."""
    text = masked(said.text)
    current = current_rows(db, place)
    if replacing is not None:
        outdated = [row for row in current if row.id == replacing]
    elif same := next((row for row in current if normalise(row.text) == normalise(text)), None):
        _note_restatement(db, same, moment_id)
        return int(same.id)
    else:
        outdated = [row for row in current if _replaces(said, row)]
    if not said.kind and not outdated:
        return None  # a correction of something that was never a fact
    # An order may be carried out after something that was said later.
    newer = next((row.id for row in outdated if row.created_at > now and not replacing), None)
    new_id = inserted_id(
        db,
        insert(facts).values(
            owner_id=place.owner_id,
            created_at=now,
            text=text,
            kind=said.kind or outdated[0].kind,
            origin=origin,
            subject=said.subject or (outdated[0].subject if outdated else ""),
            moment_id=moment_id,
            replaced_by=newer,
        ),
    )
    outdated_ids = [row.id for row in outdated if newer is None]
    db.execute(update(facts).where(facts.c.id.in_(outdated_ids)).values(replaced_by=new_id))
    lift_mark(db, place.owner_id, text)
    return new_id


def _note_restatement(db: Connection, fact: Record, moment_id: int | None) -> None:
    if moment_id is not None and moment_id != fact.moment_id:
        link(db, fact.owner_id, [of_moment(moment_id)], fact_id=fact.id)


def learn_from(db: Connection, place: Place, words: str, moment_id: int, now: float) -> None:
    for statement in statements.lasting_statements(words):
        add_fact(db, place, statement, "learned", moment_id, now)
    if place.apart:
        return
    for name, sentence in statements.people_named(words).items():
        known = any(stems(name) <= fact.stems for fact in current_facts(db, place))
        if not known and _times_named(db, place, name) >= RECURS:
            noted = Statement(f"{name} comes up often, as in: {sentence}", "contact")
            add_fact(db, place, noted, "learned", moment_id, now)


def _replaces(said: Statement, old: Record) -> bool:
    if said.subject and said.subject == old.subject:
        return supersedes(said, old.text)
    if not said.corrects or (said.subject and old.subject):
        return False
    new_words, old_words = stems(said.text), stems(old.text)
    shared = len(new_words & old_words)
    return shared >= 2 and shared >= 0.6 * len(old_words) and shared >= 0.3 * len(new_words)


def _times_named(db: Connection, place: Place, name: str) -> int:
    assert place.owner_id is not None
    named = passages.c.id.in_(list(matching_passages(db, place.owner_id, name, 50)))
    query = select(func.count(moments.c.id.distinct())).where(
        named, moments.c.id == passages.c.moment_id, moments.c.origin == Origin.PERSON
    )
    return db.scalar(query) or 0


def facts_matching(
    db: Connection, place: Place, wording: str, at: float = math.inf
) -> list[Record]:
    """Those of that time that hold all the words; of several, the one that holds no others."""
    wanted = stems(wording) - stems("number fact being") or stems(wording)
    then = {row.id: row for row in fact_rows(db, place) if row.created_at <= at}
    current = (row for row in then.values() if row.replaced_by not in then)
    holding = [fact for fact in current if wanted and wanted <= stems(fact.text)]
    exact = [fact for fact in holding if normalise(fact.text) == normalise(wording)]
    return exact[:1] or [fact for fact in holding if stems(fact.text) == stems(wording)] or holding
