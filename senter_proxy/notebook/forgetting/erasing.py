"""Removing the doomed items, and mending the records that held a part of them."""

import json
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from senter_proxy.language import gist
from senter_proxy.language.text import excerpt
from senter_proxy.notebook.content.cuts import note_cut
from senter_proxy.notebook.content.erasures import note_erasure
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.ledgers import sources_in
from senter_proxy.notebook.content.marks import add_mark
from senter_proxy.notebook.content.rewriting import rewrite_moment
from senter_proxy.notebook.content.sources import UNKNOWN, of_fact, of_moment
from senter_proxy.notebook.content.wording import GONE, quoted_in
from senter_proxy.notebook.forgetting.conversations import (
    IN_SESSION,
    is_excerpt_of,
    rows_from,
    with_their_cuts,
    without_lines_of,
)
from senter_proxy.notebook.forgetting.doomed import Cut, Doomed
from senter_proxy.notebook.forgetting.finding import FACTS
from senter_proxy.notebook.forgetting.tracing import still_stated_in
from senter_proxy.notebook.store import tables
from senter_proxy.notebook.store.prepared import listed
from senter_proxy.notebook.store.tables import (
    decisions,
    escalations,
    facts,
    moments,
    requests,
    sessions,
    sources,
)
from senter_proxy.notebook.writing.recording import RESPONSE_SUMMARY_LENGTH
from senter_proxy.turn import Message

OPENING = 20  # messages, among which a session's new task is looked for


def erase(db: Connection, doomed: Doomed) -> None:
    """`doomed` must have been traced in this transaction."""
    if not doomed:
        return
    erasure = note_erasure(db, doomed.owner_id)
    _erase_facts(db, doomed)
    for cut in doomed.cuts.values():
        moment = cut.moment
        if cut.is_changed:
            rewrite_moment(db, moment, cut.left)
        if _tells_something(cut):
            note_cut(
                db, doomed.owner_id, moment.session_id, moment.id, moment.content_hash, erasure
            )
    for statement in set(doomed.statements):
        add_mark(db, doomed.owner_id, statement)
    for decision_id, left in doomed.decisions.items():
        change = update(decisions).values(left) if left else delete(decisions)
        db.execute(change.where(decisions.c.id == decision_id))
    for family_id in doomed.reached:
        cuts = [c for c in doomed.cuts.values() if c.moment.family_id == family_id and c.is_changed]
        if cuts:
            _mend_escalations(db, doomed, family_id, min(cut.moment.id for cut in cuts))
            for session in db.execute(select(sessions).filter_by(family_id=family_id)).all():
                _mend_session(db, session, cuts)
    _erase_handoffs(db, doomed)
    _erase_ledgers(db, doomed)


def _tells_something(cut: Cut) -> bool:
    """Other conversations may open with the same "hi", and have lost nothing by it."""
    moment = cut.moment
    if cut.attached or cut.decided:
        return True
    if moment.origin == Origin.LOCAL:
        return bool(quoted_in(moment.text))
    return cut.is_changed and not gist.is_pleasantry(moment.text)


def _erase_facts(db: Connection, doomed: Doomed) -> None:
    """What one had replaced passes to its successor, or else holds again."""
    for fact in doomed.facts.values():
        successor, passed = fact.replaced_by, {fact.id}
        while successor in doomed.facts and successor not in passed:
            passed.add(successor)
            successor = doomed.facts[successor].replaced_by
        earlier = (facts.c.owner_id == doomed.owner_id, facts.c.replaced_by == fact.id)
        db.execute(update(facts).where(*earlier).values(replaced_by=successor))
    db.execute(delete(facts).where(listed(facts.c.id, doomed.facts)))
    for fact in db.execute(FACTS.where(listed(facts.c.moment_id, doomed.cuts))).all():
        if (left := still_stated_in(db, doomed, fact)) and fact.moment_id not in left:
            db.execute(update(facts).filter_by(id=fact.id).values(moment_id=left[0], cited=None))
    whole = [at for at, cut in doomed.cuts.items() if not cut.left]
    for column in (sources.c.fact_id, sources.c.from_fact):
        db.execute(delete(sources).where(listed(column, doomed.facts)))
    db.execute(delete(sources).where(listed(sources.c.from_moment, whole)))


def _mend_escalations(db: Connection, doomed: Doomed, family_id: int, start: int) -> None:
    rows = rows_from(db, escalations, family_id, start)
    for row, question, reply in with_their_cuts(db, doomed, rows, family_id, start):
        changes: dict[str, Any] = {}
        if question and question.is_changed:
            changes["topics"] = gist.concepts(question.left.replace(GONE, ""))
        if reply and reply.is_changed:
            changes["response_summary"] = excerpt(reply.left, RESPONSE_SUMMARY_LENGTH)
        if reply and not reply.left:
            db.execute(delete(escalations).filter_by(id=row.id))
        elif changes:
            db.execute(update(escalations).filter_by(id=row.id).values(changes))


def _mend_session(db: Connection, session: Row[Any], cuts: list[Cut]) -> None:
    own = [cut for cut in cuts if cut.moment.session_id == session.id]
    pending = [each for each in session.pending if not is_excerpt_of(own, each)]
    mended: dict[str, Any] = {"pending": pending}
    if not session.summarised_to:
        mended["summary"] = without_lines_of(own, session.summary)
    elif own:  # the local LLM may have reworded anything that it read
        mended |= {"summary": "", "summarised_to": None}
    if is_excerpt_of(cuts, session.task) or (own and session.summarised_to):
        said = select(moments.c.text).filter_by(session_id=session.id, role="user")
        texts = db.scalars(said.where(moments.c.text != "").order_by(moments.c.id).limit(OPENING))
        left = (text.replace(GONE, "") for text in texts)
        mended["task"] = gist.task_of(Message("user", text, text) for text in left)
    db.execute(update(sessions).filter_by(id=session.id).values(mended))


def _erase_handoffs(db: Connection, doomed: Doomed) -> None:
    """Those that were sent in a conversation once it had been reached, or that name no sources."""
    is_unknown = (
        select(sources.c.id)
        .filter_by(moment_id=moments.c.id, from_fact=None, from_moment=None)
        .exists()
    )
    sent = select(requests.c.document_ids, moments.c.id, sessions.c.family_id, is_unknown).where(
        requests.c.owner_id == doomed.owner_id, moments.c.id == requests.c.moment_id, IN_SESSION
    )
    held = {
        document_id
        for ids, moment_id, family_id, unknown in db.execute(sent)
        if unknown or moment_id >= doomed.reached.get(family_id, moment_id + 1)
        for document_id in ids
    }
    db.execute(delete(tables.handoff_documents).where(listed(tables.handoff_documents.c.id, held)))


def _erase_ledgers(db: Connection, doomed: Doomed) -> None:
    ledgers, links = tables.ledgers, tables.links
    gone = {UNKNOWN, *map(of_fact, doomed.facts), *map(of_moment, doomed.cuts)}
    families = {cut.moment.family_id for cut in doomed.cuts.values()}
    its_link = (links.c.owner_id == ledgers.c.owner_id) & (links.c.digest == ledgers.c.digest)
    stored = (
        select(ledgers.c.id, ledgers.c.ledger, sessions.c.family_id)
        .select_from(ledgers)
        .outerjoin(links, its_link)
        .outerjoin(moments, moments.c.id == links.c.moment_id)
        .outerjoin(sessions, IN_SESSION)
        .where(ledgers.c.owner_id == doomed.owner_id)
    )
    # One whose request is not stored yet may belong to any conversation.
    void = {
        ledger_id
        for ledger_id, ledger, family_id in db.execute(stored)
        if family_id is None or family_id in families or gone & set(sources_in(json.loads(ledger)))
    }
    db.execute(delete(ledgers).where(listed(ledgers.c.id, void)))
