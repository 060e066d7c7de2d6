"""Removing something from every record that holds it, and keeping it from coming back."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from senter_proxy.language import gist, lexicon
from senter_proxy.language.fact_forms import RELATIONS
from senter_proxy.language.text import stems
from senter_proxy.notebook.content.erasures import note_erasure
from senter_proxy.notebook.content.history import digest
from senter_proxy.notebook.content.passages import add_passages, remove_passages
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import (
    decisions,
    escalations,
    facts,
    forgotten,
    moments,
    sessions,
)

GONE = "[forgotten]"
_SENTENCE = re.compile(r"\S(?:[^.!?\n]|[.!?](?=\S))*[.!?]?")
_VALUE = re.compile(r"\b\w*\d\w\w+\b|(?<=[a-z] )[A-Z][a-z]{2,}")
_CALENDAR = re.compile(r"days?$|^(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")

_OF_ANOTHER = re.compile(
    rf"(?:(?:i.ll )?remember that:? “?)?(?:my|your|our) (?:{RELATIONS})\b(?! and)", re.I
)
SELF = "self"

_MARKS = Prepared(select(forgotten.c.word_hashes).where(forgotten.c.owner_id == bindparam("owner")))

Scrubber = Callable[[str], str]
Sessions = list[int] | None  # a conversation that is kept apart can erase only its own


def word_hashes(text: str) -> frozenset[str]:
    # Short on purpose: enough to know the words again, too little to prove what they were.
    hashes = frozenset(digest(stem)[:6] for stem in stems(text))
    return hashes | {SELF} if lexicon.NAMES_THE_PERSON.search(text) else hashes


_OTHER_PEOPLE = word_hashes(RELATIONS.replace("(?:girl|boy)?", "").replace("u?", "u"))


def scrubber(marks: Iterable[Collection[str]]) -> Scrubber:
    """Replaces each sentence that holds all the words of any mark."""
    by_first_word = defaultdict(list)
    for mark in filter(None, marks):
        by_first_word[min(mark)].append(mark)

    def replace(sentence: re.Match[str]) -> str:
        words = word_hashes(sentence[0])
        possible = (mark for word in words for mark in by_first_word.get(word, ()))
        # That my brother lives in Ghent is not forgotten along with where I do.
        others = words & _OTHER_PEOPLE if _OF_ANOTHER.match(sentence[0]) else frozenset()
        return (
            GONE
            if any(words.issuperset(m) and others.issubset(m) for m in possible)
            else sentence[0]
        )

    return lambda text: _SENTENCE.sub(replace, text) if by_first_word else text


def forgotten_by(db: Connection, owner_id: int | None) -> Scrubber:
    return scrubber(row.word_hashes for row in _MARKS.all(db, owner=owner_id))


def forget_fact(db: Connection, owner_id: int, fact_id: int, within: Sessions = None) -> None:
    """The fact goes with the ones that it replaced."""
    rows = db.execute(select(facts).where(facts.c.owner_id == owner_id)).all()
    doomed = [row for row in rows if row.id == fact_id]
    for fact in doomed:
        doomed += [row for row in rows if row.replaced_by == fact.id and row not in doomed]
    db.execute(delete(facts).where(facts.c.id.in_([row.id for row in doomed])))
    for fact in doomed:
        forget_text(db, owner_id, fact.text, fact.moment_id, within)


def forget_moments(db: Connection, owner_id: int, moment_ids: Sequence[int]) -> None:
    for fact_id in db.scalars(select(facts.c.id).where(facts.c.moment_id.in_(moment_ids))).all():
        forget_fact(db, owner_id, fact_id)
    doomed = db.execute(select(moments).where(moments.c.id.in_(moment_ids))).all()
    for moment in doomed:
        rewrite_moment(db, moment, "")
    said = (each for moment in doomed for each in _SENTENCE.findall(moment.text))
    # A short sentence ("That works.") would match a great deal that is unrelated.
    marks = {word_hashes(each) for each in said if len(stems(each)) >= 3}
    _forget(db, owner_id, list(marks), [], None, None)
    _drop_derived(db, owner_id, list(doomed), str)


def forget_text(
    db: Connection, owner_id: int, text: str, source: int | None = None, within: Sessions = None
) -> int:
    """Returns how many moments held it."""
    # A reply may repeat the value alone ("214 it is"), so near its source that is enough.
    values = [word_hashes(v) for v in _VALUE.findall(text) if not _CALENDAR.search(v)]
    # One word ("vegan") is too little to go by, so then it must be said of oneself.
    mark = word_hashes(text) - ({SELF} if len(stems(text)) > 1 else set())
    mark -= word_hashes("number called named") if len(stems(text)) > 2 else set()
    return _forget(db, owner_id, [mark] if stems(text) else [], values, source, within)


def rewrite_moment(db: Connection, moment: Row[Any], text: str) -> None:
    """The row stays, so that a history that a client sends again is not stored twice."""
    remove_passages(db, moment.id)
    changes = {"text": text, "concepts": gist.concepts(text.replace(GONE, ""))}
    if not text:
        changes["multimodal_summary"] = ""
    db.execute(update(moments).where(moments.c.id == moment.id).values(changes))
    if moment.folded_into is None and text.replace(GONE, "").strip():
        add_passages(db, moment.owner_id, moment.session_id, moment.id, moment.origin, text)


def _forget(
    db: Connection,
    owner_id: int,
    marks: list[frozenset[str]],
    values: list[frozenset[str]],
    source: int | None,
    within: Sessions,
) -> int:
    for mark in filter(None, marks):
        db.execute(insert(forgotten).values(owner_id=owner_id, word_hashes=sorted(mark)))
    scrub, scrub_values = scrubber(marks), scrubber([*marks, *values])
    home = db.scalar(select(moments.c.session_id).where(moments.c.id == source))
    touched = []
    owned = select(moments).where(moments.c.owner_id == owner_id)
    if within is not None:
        owned = owned.where(moments.c.session_id.in_(within))
    for moment in db.execute(owned.order_by(moments.c.id)).all():
        echoes = moment.session_id == home and moment.role == "assistant"
        text = (scrub_values if echoes else scrub)(moment.text)
        if text != moment.text:
            rewrite_moment(db, moment, text)
            touched.append(moment)
    sources = {moment.id for moment in touched}
    for fact in db.execute(select(facts).where(facts.c.owner_id == owner_id)).all():
        if scrub(fact.text) != fact.text and (within is None or fact.moment_id in sources):
            db.execute(delete(facts).where(facts.c.id == fact.id))
    _drop_derived(db, owner_id, touched, scrub_values)
    return len(touched)


def _drop_derived(db: Connection, owner_id: int, touched: list[Row[Any]], scrub: Scrubber) -> None:
    """Summaries may reword or shorten what they were made from, so they go whole."""
    moment_ids = {moment.id for moment in touched}
    session_ids = {moment.session_id for moment in touched}
    for row in db.execute(select(sessions).where(sessions.c.owner_id == owner_id)).all():
        derived = "\n".join([row.task, row.summary, *row.pending])
        if row.id in session_ids or scrub(derived) != derived:
            blank = update(sessions).values(task="", summary="", pending=[], summarised_to=None)
            db.execute(blank.where(sessions.c.id == row.id))
    for table, columns in ((decisions, ("what", "result")), (escalations, ("response_summary",))):
        for row in db.execute(select(table).where(table.c.owner_id == owner_id)).all():
            text = "\n".join(row._mapping[column] for column in columns)
            asked = db.scalar(select(moments.c.parent_id).where(moments.c.id == row.moment_id))
            if scrub(text) != text or moment_ids & {row.moment_id, asked}:
                db.execute(delete(table).where(table.c.id == row.id))
    note_erasure(db, owner_id)
