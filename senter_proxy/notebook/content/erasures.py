"""A number for each time that something was erased.

Work that began before the owner's latest may still hold what was erased: a ledger in some
replica's memory, or an exchange that waits to be written.
"""

from sqlalchemy import Connection, bindparam, delete, func, insert, select

from senter_proxy.notebook.content.owners import inserted_id
from senter_proxy.notebook.store import locks
from senter_proxy.notebook.store.database import brief
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import erasures, owner_keys

_LATEST = Prepared(select(func.max(erasures.c.id)))
_LATEST_OF_OWNER = Prepared(
    select(func.max(erasures.c.id)).where(
        erasures.c.owner_id == owner_keys.c.owner_id, owner_keys.c.key == bindparam("key")
    )
)


def note_erasure(db: Connection, owner_id: int) -> int:
    locks.hold_off_ledgers(db)
    db.execute(delete(erasures).where(erasures.c.owner_id == owner_id))
    return inserted_id(db, insert(erasures).values(owner_id=owner_id))


@brief
def latest_erasure(db: Connection, owner_key: str | None = None) -> int:
    """That owner's, or anyone's."""
    latest = _LATEST.scalar(db) if owner_key is None else _LATEST_OF_OWNER.scalar(db, key=owner_key)
    return latest or 0
