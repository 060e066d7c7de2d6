"""Telling owners apart, and naming them. A name is only shown: keys decide whose notebook it is."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, select, update

from senter_proxy.language.text import excerpt
from senter_proxy.notebook.maintenance import lookup
from senter_proxy.notebook.maintenance.browsing import IN_USE, NOT_ERASED
from senter_proxy.notebook.store.tables import facts, moments, owner_keys, owners, sessions
from senter_proxy.turn import Json

SHOWN_OF_A_KEY = 8  # characters of its hash, as in the log's warnings about a budget
OPENING = 60  # characters


def particulars(db: Connection) -> dict[int, Json]:
    """By owner. What has been forgotten is neither counted nor quoted."""
    said = (moments.c.owner_id == owners.c.id, NOT_ERASED)
    keys = owner_keys.c.owner_id == owners.c.id
    first_words = select(func.substr(moments.c.text, 1, 2 * OPENING + 1)).where(
        *said, moments.c.role == "user"
    )
    columns = {
        "key": select(func.substr(owner_keys.c.key, 1, SHOWN_OF_A_KEY))
        .where(keys)
        .order_by(owner_keys.c.id)
        .limit(1),
        "moments": select(func.count()).where(*said),
        "facts": select(func.count()).where(facts.c.owner_id == owners.c.id, IN_USE),
        "last_seen": select(func.max(sessions.c.last_touched)).where(
            sessions.c.owner_id == owners.c.id
        ),
        "first_said": first_words.order_by(moments.c.time, moments.c.id).limit(1),
    }
    labelled = (query.scalar_subquery().label(name) for name, query in columns.items())
    found = lookup.rows(db, select(owners.c.id, *labelled))
    for each in found:
        each["first_said"] = excerpt(each["first_said"] or "", OPENING)
    return {each["id"]: each for each in found}


def holders(db: Connection, keys: Sequence[str]) -> dict[str, Json]:
    query = select(owner_keys.c.key, *owners.c["id", "user", "name"]).where(
        owner_keys.c.key.in_(keys), owners.c.id == owner_keys.c.owner_id
    )
    return {
        row.key: {"id": row.id, "user": row.user, "name": row.name} for row in db.execute(query)
    }


def rename(db: Connection, owner_id: int, name: str) -> None:
    db.execute(update(owners).filter_by(id=owner_id).values(name=name or None))
