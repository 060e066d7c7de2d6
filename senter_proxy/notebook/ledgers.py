"""Each conversation's checkpoint and account, stored so that a restart sends the same bytes."""

from sqlalchemy import Connection, delete, insert, select

from senter_proxy.notebook.history import History
from senter_proxy.notebook.owners import find_owner
from senter_proxy.notebook.tables import ledgers

LOOKBACK = 200  # messages
KEPT = 4  # for each conversation: enough to regenerate or edit the last few turns


def _along(db: Connection, history: History) -> list[tuple[int, str]]:
    """Ids and ledgers on this history, the latest first."""
    depth = {digest: index for index, digest in enumerate(history.digests[1:][-LOOKBACK:])}
    owned = ledgers.c.owner_id == find_owner(db, history.owner_key)
    rows = db.execute(select(ledgers).where(owned, ledgers.c.digest.in_(list(depth)))).all()
    latest_first = sorted(rows, key=lambda row: (depth[row.digest], row.id), reverse=True)
    return [(row.id, row.ledger) for row in latest_first]


def load_ledger(db: Connection, history: History) -> str | None:
    return next((ledger for _, ledger in _along(db, history)), None)


def save_ledger(db: Connection, history: History, ledger: str) -> None:
    outdated = [ledger_id for ledger_id, _ in _along(db, history)[KEPT - 1 :]]
    db.execute(delete(ledgers).where(ledgers.c.id.in_(outdated)))
    values = {"digest": history.digests[-1], "time": history.time, "ledger": ledger}
    db.execute(insert(ledgers).values(owner_id=find_owner(db, history.owner_key), **values))
