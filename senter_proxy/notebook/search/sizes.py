"""Which owners are large enough for a collection in Chroma.

A collection costs disk, memory and start-up time however little it holds, and reading a few
hundred vectors from the store takes no longer than asking it.
"""

from sqlalchemy import Connection, bindparam, func, select

from senter_proxy.notebook.store.database import brief
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import passages

LARGE = 1000  # passages

_NTH = Prepared(
    select(passages.c.id)
    .where(passages.c.owner_id == bindparam("owner"))
    .offset(bindparam("before"))
    .limit(1)
)


@brief
def is_large(db: Connection, owner_id: int) -> bool:
    return _NTH.scalar(db, owner=owner_id, before=LARGE - 1) is not None


def large_owners(db: Connection) -> dict[int, int]:
    """Each with the number of vectors that its collection should hold."""
    counts = select(passages.c.owner_id, func.count()).group_by(passages.c.owner_id)
    waiting = dict(db.execute(counts.where(~passages.c.indexed)).all())
    large = db.execute(counts.having(func.count() >= LARGE))
    return {owner_id: count - waiting.get(owner_id, 0) for owner_id, count in large}
