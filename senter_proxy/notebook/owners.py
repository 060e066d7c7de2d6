"""Whose notebook a credential leads to."""

from sqlalchemy import Connection, Insert, delete, insert, select, update

from senter_proxy.notebook import tables
from senter_proxy.notebook.tables import owner_keys, owners, passages


def inserted_id(db: Connection, statement: Insert) -> int:
    new_id: int = db.execute(statement.returning(statement.table.c.id)).scalar_one()
    return new_id


def find_owner(db: Connection, key: str) -> int | None:
    owner_id: int | None = db.scalar(select(owner_keys.c.owner_id).where(owner_keys.c.key == key))
    return owner_id


def ensure_owner(db: Connection, key: str, user: str, now: float) -> int:
    owner_id = find_owner(db, key)
    if owner_id is None:
        owner_id = inserted_id(db, insert(owners).values(created_at=now, user=user[:200]))
        db.execute(insert(owner_keys).values(owner_id=owner_id, key=key))
    return owner_id


def merge_owners(db: Connection, source: int, target: int) -> None:
    """Give `target` all that `source` has, its credentials included."""
    # Passages are taken out and put back, so that both indexes file them under the new owner.
    rows = db.execute(select(passages).where(passages.c.owner_id == source)).mappings().all()
    db.execute(delete(passages).where(passages.c.owner_id == source))
    for table in tables.metadata.tables.values():
        if "owner_id" in table.c and table is not tables.removed_passages:
            db.execute(update(table).where(table.c.owner_id == source).values(owner_id=target))
    if rows:
        moved = {"id": None, "owner_id": target, "indexed": False}
        db.execute(insert(passages), [dict(row) | moved for row in rows])
    db.execute(delete(owners).where(owners.c.id == source))
