"""Teaching and rewording facts from outside any conversation."""

import time

from sqlalchemy import Connection, update

from senter_proxy.failure import Quotable
from senter_proxy.language import statements
from senter_proxy.language.secrets import masked
from senter_proxy.language.text import stems, well_formed
from senter_proxy.notebook.content.facts import KINDS, add_fact
from senter_proxy.notebook.content.sessions import everything_of
from senter_proxy.notebook.content.visible_facts import fact_rows
from senter_proxy.notebook.maintenance.browsing import Missing
from senter_proxy.notebook.store.tables import facts


def remember(db: Connection, owner_id: int, text: str, kind: str | None) -> str:
    statement = _statement(text, kind)
    add_fact(db, everything_of(owner_id), statement, "taught", None, round(time.time(), 3))
    return masked(statement.text)


def revise(db: Connection, owner_id: int, fact_id: int, text: str, kind: str | None) -> str:
    """New wording makes a new fact, and the old one becomes its history."""
    place = everything_of(owner_id)
    old = next((row for row in fact_rows(db, place) if row.id == fact_id), None)
    if old is None or old.replaced_by is not None:
        raise Missing(f"f_{fact_id} has been replaced or forgotten")
    new = _statement(text, kind or old.kind)
    if new.text == old.text:
        db.execute(update(facts).filter_by(id=fact_id).values(kind=new.kind))
    else:
        # Its source is what confines a fact to a conversation that is kept apart.
        source = old.moment_id if old.apart else None
        kept = {"pin": old.pin, "speaker": old.speaker}
        add_fact(db, place, new, "taught", source, round(time.time(), 3), fact_id, **kept)
    return masked(new.text)


def _statement(text: str, kind: str | None) -> statements.Statement:
    if kind not in (None, *KINDS):
        raise Quotable(f"the kind must be one of {', '.join(KINDS)}")
    statement = statements.taught(well_formed(text[: 2 * statements.LONGEST_FACT]), kind)
    if not stems(statement.text) or len(statement.text) > statements.LONGEST_FACT:
        raise Quotable(f"a fact is a statement of up to {statements.LONGEST_FACT} characters")
    return statement
