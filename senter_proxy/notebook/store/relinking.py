"""Working out the links that an earlier release did not record, as far as its texts show them.

A migration runs this, so it names columns itself and relies on no later change to the tables.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, Row, text

from senter_proxy.language.text import normalise, sentences

_QUOTED = re.compile(r"“(.+)”|^- (.+)", re.M)
_CUTS = """INSERT INTO cuts (owner_id, moment_id, session_id, content_hash, erasure)
    SELECT owner_id, id, session_id, content_hash, 0 FROM moments WHERE id > :after
    AND (text = '' AND multimodal_summary = '' AND role IN ('user', 'assistant')
        OR replace(text, '[forgotten]', '') <> text)"""
_ADD = """INSERT INTO sources (owner_id, fact_id, moment_id, from_fact, from_moment)
    VALUES (:owner, :fact, :moment, :from_fact, :from_moment)"""
_MOMENTS = """SELECT m.id, m.owner_id, m.parent_id, m.role, m.origin, m.text, s.apart, s.family_id
    FROM moments m JOIN sessions s ON s.id = m.session_id
    WHERE m.id > :after AND (m.role = 'user' OR m.origin = 'local') ORDER BY m.id"""
_FACTS = """SELECT f.id, f.owner_id, f.text, f.moment_id, m.role, m.parent_id, s.apart, s.family_id
    FROM facts f LEFT JOIN moments m ON m.id = f.moment_id
    LEFT JOIN sessions s ON s.id = m.session_id ORDER BY f.id"""

Link = tuple[int, int | None, int | None, int | None, int | None]  # as in `_ADD`


def note_cuts(db: Connection, after: int = 0) -> None:
    """For the moments after that one."""
    db.execute(text(_CUTS), {"after": after})


def relink(db: Connection, after: int = 0) -> None:
    names = ("owner", "fact", "moment", "from_fact", "from_moment")
    links = dict.fromkeys([*_of_messages(db, after), *_of_handoffs(db, after)])
    if links:
        db.execute(text(_ADD), [dict(zip(names, link, strict=True)) for link in links])


def _of_messages(db: Connection, after: int) -> Iterator[Link]:
    """Facts to the messages that state them, and our answers to what they quote."""
    facts, said = defaultdict(list), defaultdict(list)
    for fact in db.execute(text(_FACTS)):
        facts[*_whose(fact), normalise(fact.text)].append(fact)
        if fact.role == "assistant" and fact.moment_id > after and fact.parent_id:
            yield fact.owner_id, fact.id, None, None, fact.parent_id
    for row in db.execute(text("SELECT owner_id, moment_id, result FROM decisions")):
        said[row.owner_id, 0].append((row.moment_id, row.result))
    for moment in db.execute(text(_MOMENTS), {"after": after}).all():
        owner, whose = moment.owner_id, _whose(moment)
        if moment.role == "user":
            said[whose].append((moment.id, moment.text))
            for sentence in sentences(moment.text[:4000]) if facts else ():
                stated = facts.get((*whose, normalise(sentence)), ())
                yield from (
                    (owner, f.id, None, None, moment.id) for f in stated if f.moment_id != moment.id
                )
            continue
        for quote in (found[1] or found[2] for found in _QUOTED.finditer(moment.text)):
            quoted = facts.get((*whose, normalise(quote)), ())
            yield from ((owner, None, moment.id, fact.id, None) for fact in quoted)
            earlier = (at for at, words in said[whose] if at < moment.id and quote in words)
            if moment.text.startswith("On ") and (source := max(earlier, default=None)):
                yield owner, None, moment.id, None, source


def _whose(row: Row[Any]) -> tuple[int, int]:
    """A conversation that is kept apart has a memory of its own."""
    return row.owner_id, row.family_id if row.apart else 0


def _of_handoffs(db: Connection, after: int) -> Iterator[Link]:
    """The facts that a kept handoff holds. A link to nothing says that it may hold anything."""
    documents = {row.id: row.text for row in db.execute(text("SELECT * FROM handoff_documents"))}
    facts = defaultdict(list)
    for fact in db.execute(text("SELECT id, owner_id, text FROM facts")) if documents else ():
        facts[fact.owner_id].append(fact)
    sent = "SELECT owner_id, moment_id, document_ids FROM requests WHERE moment_id > :after"
    for owner, moment_id, ids in db.execute(text(sent), {"after": after}):
        ids = json.loads(ids) if isinstance(ids, str) else ids
        if held := " ".join(" ".join(documents.get(each, "") for each in ids).split()):
            yield owner, None, moment_id, None, None
            yield from (
                (owner, None, moment_id, f.id, None) for f in facts[owner] if f.text in held
            )
