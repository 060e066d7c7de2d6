"""Working out the links that an earlier release did not record, as far as its texts show them.

A migration runs this, so it names columns itself and relies on no later change to the tables.
"""

import json
import re
from collections import defaultdict
from typing import Any

from sqlalchemy import Connection, Row, text

from senter_proxy.language.text import normalise, sentences, stems
from senter_proxy.language.values import values_in
from senter_proxy.notebook.store.slices import Steps

READ = 4000  # characters of a message, as when facts are learned
_QUOTED = re.compile(r"“(.+)”|^- (.+)", re.M)
_CUTS = text("""INSERT INTO cuts (owner_id, moment_id, session_id, content_hash, erasure)
    SELECT owner_id, id, session_id, content_hash, 0 FROM moments WHERE id > :after
    AND (text = '' AND multimodal_summary = '' AND role IN ('user', 'assistant')
        OR replace(text, '[forgotten]', '') <> text)
    AND id NOT IN (SELECT moment_id FROM cuts)""")
_ENDS = ("fact_id", "moment_id", "from_fact", "from_moment")
_ADD = text(
    f"INSERT INTO sources (owner_id, {', '.join(_ENDS)}) VALUES (:owner, :{', :'.join(_ENDS)})"
)
_MOMENTS = text("""SELECT m.id, m.owner_id, m.role, m.text, s.apart, s.family_id
    FROM moments m JOIN sessions s ON s.id = m.session_id
    WHERE m.id > :after AND (m.role = 'user' OR m.origin = 'local') ORDER BY m.id""")
_REPLIES = text("""SELECT m.id, m.owner_id, m.text, s.apart, s.family_id FROM moments m
    JOIN sessions s ON s.id = m.session_id WHERE m.id > :after AND m.origin = 'upstream'""")
_FACTS = text("""SELECT f.id, f.owner_id, f.text, f.moment_id, m.role, m.parent_id,
    s.apart, s.family_id FROM facts f LEFT JOIN moments m ON m.id = f.moment_id
    LEFT JOIN sessions s ON s.id = m.session_id ORDER BY f.id""")


def note_cuts(db: Connection, after: int = 0) -> None:
    """For the moments after that one."""
    db.execute(_CUTS, {"after": after})


def relinking(db: Connection, after: int = 0) -> Steps[None]:
    yield from _of_messages(db, after)
    yield from _of_replies(db, after)


def _of_messages(db: Connection, after: int) -> Steps[None]:
    """Facts to the messages that state them, and our answers to what they quote."""
    links, facts, said = _Links(db), defaultdict(list), defaultdict(list)
    for fact in db.execute(_FACTS).all():
        facts[_whose(fact), normalise(fact.text)].append(fact)
        if fact.role == "assistant" and fact.moment_id > after and fact.parent_id:
            links.add(fact.owner_id, fact_id=fact.id, from_moment=fact.parent_id)
    for row in db.execute(text("SELECT owner_id, moment_id, result FROM decisions")):
        said[row.owner_id, 0].append((row.moment_id, row.result))
    for moment in db.execute(_MOMENTS, {"after": after}).all():
        yield
        owner, whose = moment.owner_id, _whose(moment)
        if moment.role == "user":
            said[whose].append((moment.id, moment.text))
            for sentence in sentences(moment.text[:READ]):
                for fact in facts.get((whose, normalise(sentence)), ()):
                    if fact.moment_id != moment.id:
                        links.add(owner, fact_id=fact.id, from_moment=moment.id)
            continue
        for quote in (found[1] or found[2] for found in _QUOTED.finditer(moment.text)):
            for fact in facts.get((whose, normalise(quote)), ()):
                links.add(owner, moment_id=moment.id, from_fact=fact.id)
            earlier = (at for at, words in said[whose] if at < moment.id and quote in words)
            if moment.text.startswith("On ") and (source := max(earlier, default=None)):
                links.add(owner, moment_id=moment.id, from_moment=source)


def _of_replies(db: Connection, after: int) -> Steps[None]:
    """A reply that holds a fact's name or number, and another of its words, was told that fact."""
    links, by_value = _Links(db), defaultdict(list)
    for fact in db.execute(_FACTS).all():
        for value in values_in(fact.text):
            by_value[_whose(fact), value].append(fact)
    for reply in db.execute(_REPLIES, {"after": after}).all() if by_value else ():
        yield
        for value in values_in(reply.text[:READ]):
            for fact in by_value.get((_whose(reply), value), ()):
                if (stems(fact.text) - {value}) & stems(reply.text[:READ]):
                    links.add(reply.owner_id, moment_id=reply.id, from_fact=fact.id)


def relink_handoffs(db: Connection) -> None:
    """The facts that a kept handoff holds. A link to nothing says that it may hold anything."""
    links, facts = _Links(db), defaultdict(list)
    documents = {row.id: row.text for row in db.execute(text("SELECT * FROM handoff_documents"))}
    for fact in db.execute(text("SELECT id, owner_id, text FROM facts")):
        facts[fact.owner_id].append(fact)
    for sent in db.execute(text("SELECT * FROM requests WHERE moment_id IS NOT NULL")).all():
        ids = (
            json.loads(sent.document_ids)
            if isinstance(sent.document_ids, str)
            else sent.document_ids
        )
        if held := " ".join(" ".join(documents.get(each, "") for each in ids).split()):
            links.add(sent.owner_id, moment_id=sent.moment_id)
            for fact in facts[sent.owner_id]:
                if fact.text in held:
                    links.add(sent.owner_id, moment_id=sent.moment_id, from_fact=fact.id)


class _Links:
    def __init__(self, db: Connection) -> None:
        self._db = db
        self._known = set(map(tuple, db.execute(text(f"SELECT {', '.join(_ENDS)} FROM sources"))))

    def add(self, owner: int, **ends: int) -> None:
        if (link := tuple(map(ends.get, _ENDS))) not in self._known:
            self._known.add(link)
            self._db.execute(_ADD, dict(zip(_ENDS, link, strict=True), owner=owner))


def _whose(row: Row[Any]) -> tuple[int, int]:
    """A conversation that is kept apart has a memory of its own."""
    return row.owner_id, row.family_id if row.apart else 0
