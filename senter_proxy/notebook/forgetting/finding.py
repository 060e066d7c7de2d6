"""The items that a person names: a fact, some moments, or the sentences that hold some words."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, select, true

from senter_proxy.language.text import normalise, stems
from senter_proxy.notebook.content.echoes import Echoes
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.wording import (
    GONE,
    cut_sentences,
    cut_statement,
    needles,
    words_of,
)
from senter_proxy.notebook.forgetting.doomed import Doomed
from senter_proxy.notebook.store.prepared import listed
from senter_proxy.notebook.store.tables import decisions, facts, moments, sessions, sources

MOST_STATEMENTS = 50
_UNSPACED = re.compile("[\u0e00-\u0eff\u2e80-\ud7af]")  # scripts whose words run together

MOMENTS = select(
    *moments.c["id", "owner_id", "session_id", "parent_id", "role", "origin", "text"],
    *moments.c["content_hash", "multimodal_summary", "folded_into", "speaker"],
    *sessions.c["family_id", "apart"],
).select_from(moments.outerjoin(sessions, sessions.c.id == moments.c.session_id))
FACTS = select(*facts.c["id", "text", "origin", "moment_id", "replaced_by", "cited", "speaker"])


def read_moments(db: Connection, ids: Collection[int | None]) -> Sequence[Row[Any]]:
    return db.execute(MOMENTS.where(listed(moments.c.id, filter(None, ids)))).all()


def within(family_id: int | None) -> ColumnElement[bool]:
    """The conversation that is kept apart, or with none, all those that are not."""
    return sessions.c.family_id == family_id if family_id else sessions.c.apart.is_not(True)


def may_hold(column: ColumnElement[str], words: Iterable[str]) -> ColumnElement[bool]:
    """A first look. SQLite ignores case only in ASCII."""
    needle = max(filter(str.isascii, needles(words)), key=len, default="")
    return column.icontains(needle, autoescape=True) if needle else true()


def find_moments(db: Connection, owner_id: int, moment_ids: Collection[int]) -> Doomed:
    doomed = Doomed(owner_id)
    for moment in read_moments(db, moment_ids):
        doomed.cut(moment, "")
    return doomed


def find_fact(db: Connection, owner_id: int, fact_id: int) -> Doomed:
    """With the facts that it replaced, and wherever the person has stated any of them."""
    doomed, owned = Doomed(owner_id), FACTS.where(facts.c.owner_id == owner_id)
    found = db.execute(owned.where(facts.c.id == fact_id)).all()
    source = next(iter(read_moments(db, [each.moment_id for each in found])), None)
    family_id = source.family_id if source and source.apart else None
    while found:
        for fact in found:
            doomed.facts[fact.id] = fact
            _cut_sources(db, doomed, fact)
            for wording in filter(None, (fact.text, fact.cited)):
                _cut_restatements(db, doomed, wording, family_id, fact.speaker)
        earlier = owned.where(facts.c.replaced_by.in_([each.id for each in found]))
        found = [each for each in db.execute(earlier) if each.id not in doomed.facts]
    return doomed


def find_statement(
    db: Connection, owner_id: int, statement: str, family_id: int | None, speaker: str | None = None
) -> Doomed:
    """One that the person made, and that never became a fact."""
    _cut_restatements(db, doomed := Doomed(owner_id), statement, family_id, speaker)
    return doomed


def find_words(db: Connection, owner_id: int, text: str) -> Doomed:
    """Every sentence that holds them all, whoever said it."""
    doomed, words = Doomed(owner_id), stems(text)

    unspaced = text.strip() if _UNSPACED.search(text) else ""

    def without(said: str) -> str:
        return cut_sentences(
            said, lambda each: (words and words <= stems(each)) or (unspaced and unspaced in each)
        )

    owned = MOMENTS.where(moments.c.owner_id == owner_id)
    for moment in db.execute(owned.where(may_hold(moments.c.text, words))):
        if moment.text:
            doomed.cut(moment, without(moment.text))
    said = (c for c in doomed.cuts.values() if c.moment.role == "user" and not c.moment.apart)
    doomed.statements = list({piece for cut in said for piece in cut.pieces})[:MOST_STATEMENTS]
    for fact in db.execute(
        FACTS.where(facts.c.owner_id == owner_id, may_hold(facts.c.text, words))
    ):
        if without(fact.text) != fact.text:
            doomed.facts[fact.id] = fact
    decided = select(decisions).where(decisions.c.owner_id == owner_id)
    for decision in db.execute(decided.where(may_hold(decisions.c.result, words))).all():
        cut_decision(db, doomed, decision, decision.what, without(decision.result))
    return doomed


def cut_decision(
    db: Connection, doomed: Doomed, decision: Row[Any], what: str, result: str
) -> None:
    """It goes whole once its question or its result has."""
    if (what, result) == (decision.what, decision.result):
        return
    is_left = what and words_of(result)
    doomed.decided[decision.id] = decision
    doomed.decisions[decision.id] = {"what": what, "result": result} if is_left else None
    if not is_left or result != decision.result:
        for reply in read_moments(db, [decision.moment_id]):
            doomed.quoted(reply, decision.result)


def _cut_sources(db: Connection, doomed: Doomed, fact: Row[Any]) -> None:
    again = db.scalars(select(sources.c.from_moment).where(sources.c.fact_id == fact.id))
    for source in read_moments(db, {fact.moment_id, *again}):
        text = doomed.text_of(source)
        left = cut_statement(text, fact.text, is_its_source=True)
        if fact.cited and fact.cited in left:
            cut = cut_statement(left, fact.cited, is_its_source=True)
            left = cut if cut != left else left.replace(fact.cited, GONE)  # words may run together
        if left == source.text:  # the upstream put it in words of its own
            left = Echoes([fact.text], ()).cut_from(text)
        if text:
            doomed.cut(source, left)
        doomed.detach(source, fact.text)


def _cut_restatements(
    db: Connection, doomed: Doomed, statement: str, family_id: int | None, speaker: str | None
) -> None:
    # Our own quotation, in a history that we first saw later, looks like the upstream's words.
    quotes = (moments.c.origin == Origin.UPSTREAM) & moments.c.text.contains("“")
    said = MOMENTS.where(moments.c.owner_id == doomed.owner_id, (moments.c.role == "user") | quotes)
    words = stems(statement)
    for moment in db.execute(said.where(within(family_id), may_hold(moments.c.text, words))):
        is_anothers = speaker and moment.speaker not in (None, speaker)
        text = "" if is_anothers else doomed.text_of(moment)
        if text and (moment.role == "user" or f"“{normalise(statement)}" in normalise(text)):
            doomed.cut(moment, cut_statement(text, statement))
    doomed.statements += [statement] * (family_id is None)
