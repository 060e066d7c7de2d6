"""Changing the text of a stored moment."""

from typing import Any

from sqlalchemy import Connection, Row, select, update

from senter_proxy.language import gist
from senter_proxy.notebook.content.items import Origin
from senter_proxy.notebook.content.passages import ALWAYS_SEARCHABLE, add_passages, remove_passages
from senter_proxy.notebook.content.statements import Occasion, note_unread, remove_statements
from senter_proxy.notebook.content.wording import GONE
from senter_proxy.notebook.store.tables import facts, moments


def rewrite_moment(db: Connection, moment: Row[Any], text: str) -> None:
    """The row stays, so that a history that a client sends again is not stored twice."""
    remove_passages(db, moment.id)
    remove_statements(db, moment.id)
    if moment.role == "assistant":
        answers = select(moments.c.id).filter_by(session_id=moment.session_id, parent_id=moment.id)
        db.execute(update(facts).where(facts.c.moment_id.in_(answers)).values(asked=None))
    changes = {"text": text, "concepts": gist.concepts(text.replace(GONE, ""))}
    if not text:
        changes["multimodal_summary"] = ""
    db.execute(update(moments).where(moments.c.id == moment.id).values(changes))
    if not text.replace(GONE, "").strip():
        return
    if moment.folded_into is None or moment.origin in ALWAYS_SEARCHABLE:
        add_passages(db, moment.owner_id, moment.session_id, moment.id, moment.origin, text)
    if moment.origin == Origin.PERSON:
        note_unread(db, moment.owner_id, moment.id, Occasion.AGAIN)
