"""Whose notebook a credential leads to."""

from sqlalchemy import Connection, Insert, bindparam, delete, insert, select, update

from senter_proxy.notebook.content.passages import move_passages
from senter_proxy.notebook.store import tables
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import owner_keys, owners

_FIND = Prepared(select(owner_keys.c.owner_id).where(owner_keys.c.key == bindparam("key")))


def inserted_id(db: Connection, statement: Insert) -> int:
    new_id: int = db.execute(statement.returning(statement.table.c.id)).scalar_one()
    return new_id


def find_owner(db: Connection, key: str) -> int | None:
    owner_id: int | None = _FIND.scalar(db, key=key)
    return owner_id


def ensure_owner(db: Connection, key: str, user: str, now: float) -> int:
    owner_id = find_owner(db, key)
    if owner_id is None:
        owner_id = inserted_id(db, insert(owners).values(created_at=now, user=user[:200]))
        db.execute(insert(owner_keys).values(owner_id=owner_id, key=key))
    return owner_id


def merge_owners(db: Connection, source: int, target: int) -> None:
    """Give `target` all that `source` has, its credentials included."""
    move_passages(db, source, target)
    for table in tables.metadata.tables.values():
        if "owner_id" in table.c and table is not tables.removed_passages:
            db.execute(update(table).where(table.c.owner_id == source).values(owner_id=target))
    db.execute(delete(owners).where(owners.c.id == source))
