"""Changing the text of a stored moment."""

from typing import Any

from sqlalchemy import Connection, Row, update

from senter_proxy.language import gist
from senter_proxy.notebook.content.passages import add_passages, remove_passages
from senter_proxy.notebook.content.wording import GONE
from senter_proxy.notebook.store.tables import moments


def rewrite_moment(db: Connection, moment: Row[Any], text: str) -> None:
    """The row stays, so that a history that a client sends again is not stored twice."""
    remove_passages(db, moment.id)
    changes = {"text": text, "concepts": gist.concepts(text.replace(GONE, ""))}
    if not text:
        changes["multimodal_summary"] = ""
    db.execute(update(moments).where(moments.c.id == moment.id).values(changes))
    if moment.folded_into is None and text.replace(GONE, "").strip():
        add_passages(db, moment.owner_id, moment.session_id, moment.id, moment.origin, text)
