"""Work that one replica does for all. It is taken for a time, so a dead replica's lapses."""

from sqlalchemy import Connection, Float, cast, delete, extract, func, insert, select

from senter_proxy.notebook.store.prepared import is_sqlite
from senter_proxy.notebook.store.tables import duties

_NOW = cast(extract("epoch", func.clock_timestamp()), Float)  # the server's: replicas' may differ


def is_free(db: Connection, name: str, replica: str | None) -> bool:
    """Nobody holds it, or `replica` does. SQLite serves one proxy, which has every duty."""
    if is_sqlite(db):
        return True
    holder = db.scalar(select(duties.c.holder).where(duties.c.name == name, duties.c.until > _NOW))
    return holder in (None, replica)


def take(db: Connection, name: str, replica: str | None, seconds: float) -> bool:
    """Without `replica`, nobody can take it again until that time has passed."""
    free = is_free(db, name, replica)
    if free and not is_sqlite(db):
        db.execute(delete(duties).where(duties.c.name == name))
        db.execute(insert(duties).values(name=name, holder=replica or "", until=_NOW + seconds))
    return free
