"""Keeping Chroma in step with the store, which is the truth."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, select, update

from senter_proxy.failure import Unavailable
from senter_proxy.models.child import Child
from senter_proxy.models.vectors import Vector
from senter_proxy.notebook.database import Database
from senter_proxy.notebook.passages import select_passages
from senter_proxy.notebook.search import CANDIDATES
from senter_proxy.notebook.tables import facts, passages, removed_passages

BATCH = 48  # small, since a search waits for the call in progress
STALL_S = 30.0
SEARCH_WAIT_S = 0.15


class VectorIndex:
    def __init__(self, database: Database, folder: Path, encoder: str) -> None:
        self._database = database
        worker = "senter_proxy.notebook.chroma_worker:ChromaWorker"
        self.child = Child("index", worker, folder, encoder, stall_s=STALL_S)
        self._checked_start = 0

    async def nearest(self, owner_id: int, vector: Vector) -> dict[int, float]:
        """Empty while the index is away; a search then goes by words."""
        try:
            async with asyncio.timeout(SEARCH_WAIT_S):
                found: dict[int, float] = await self.child.call(
                    "nearest", owner_id, vector, CANDIDATES
                )
        except (Unavailable, TimeoutError):
            return {}
        return found

    async def catch_up(self) -> bool:
        """Do one batch of what is waiting. Returns whether there was any."""
        if self._checked_start != self.child.starts:
            start, held = self.child.starts, await self._call("count")
            await self._database.write(_refill_if_short, held)
            self._checked_start = start
        removed, new_facts, new_passages = await self._database.read(_waiting)
        for owner_id, rows in _by_owner(removed).items():
            await self._call("remove", owner_id, [row.passage_id for row in rows])
        fact_vectors = {row.id: await self._call("embed", row.text) for row in new_facts}
        vectors = {
            row.id: row.vector or await self._call("embed", row.text) for row in new_passages
        }
        for owner_id, rows in _by_owner(new_passages).items():
            await self._call("add", owner_id, {row.id: vectors[row.id] for row in rows})
        if not (removed or fact_vectors or vectors):
            return False
        await self._database.write(_mark_done, [row.id for row in removed], fact_vectors, vectors)
        return True

    async def _call(self, method: str, *arguments: Any) -> Any:
        return await self.child.call(method, *arguments, background=True)


def count_waiting(db: Connection) -> int:
    unindexed = select(func.count(passages.c.moment_id.distinct())).where(~passages.c.indexed)
    unembedded = select(func.count()).where(facts.c.vector.is_(None))
    return (db.scalar(unindexed) or 0) + (db.scalar(unembedded) or 0)


def _refill_if_short(db: Connection, held: int) -> None:
    if held < (db.scalar(select(func.count()).where(passages.c.indexed)) or 0):
        db.execute(update(passages).values(indexed=False))


def _waiting(db: Connection) -> list[Sequence[Row[Any]]]:
    unindexed = select_passages().add_columns(passages.c.vector).where(~passages.c.indexed)
    queries = (
        select(removed_passages),
        select(facts).where(facts.c.vector.is_(None)),
        unindexed.order_by(passages.c.id.desc()),
    )
    return [db.execute(query.limit(BATCH)).all() for query in queries]


def _by_owner(rows: Sequence[Row[Any]]) -> dict[int, list[Row[Any]]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.owner_id].append(row)
    return grouped


def _mark_done(
    db: Connection, removed: list[int], of_facts: dict[int, bytes], of_passages: dict[int, bytes]
) -> None:
    db.execute(delete(removed_passages).where(removed_passages.c.id.in_(removed)))
    for table, vectors, done in ((facts, of_facts, {}), (passages, of_passages, {"indexed": True})):
        if vectors:
            rows = [{"key": key, "vector": vector} | done for key, vector in vectors.items()]
            db.execute(update(table).where(table.c.id == bindparam("key")), rows)
