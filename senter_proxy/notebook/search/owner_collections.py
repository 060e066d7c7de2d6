"""Giving each large owner a whole collection, and no other owner any. It goes in short steps."""

from collections.abc import Awaitable, Callable
from typing import Any

from sqlalchemy import Connection, bindparam, select

from senter_proxy.notebook.search.sizes import is_large, large_owners
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.prepared import Prepared
from senter_proxy.notebook.store.tables import passages

BATCH = 48  # small, since a search waits for the call in progress
BATCHES_A_STEP = 4  # one batch may be indexed between two steps, and filling must overtake that

_INDEXED_AFTER = Prepared(
    select(passages.c.id, passages.c.vector)
    .where(passages.c.owner_id == bindparam("owner"), passages.c.id > bindparam("after"))
    .where(passages.c.vector.is_not(None), passages.c.indexed.is_not(False))
    .order_by(passages.c.id)
    .limit(BATCH)
)


class OwnerCollections:
    def __init__(self, store: Database, call: Callable[..., Awaitable[Any]]) -> None:
        """`call` runs a method of the index's child."""
        self._store, self._call = store, call
        self._filling: dict[int, int] = {}  # owner: the last passage that has been copied
        self._surplus: set[int] = set()
        self.shrunk = False  # since the last survey

    @property
    def waiting(self) -> int:
        return len(self._filling) + len(self._surplus)

    def note_missing(self, owner_id: int) -> None:
        self._filling.setdefault(owner_id, 0)

    def leave_to_another(self) -> None:
        self._filling, self._surplus = {}, set()

    async def survey(self) -> None:
        # The store is counted on both sides, since another replica may be adding or removing.
        before = await self._store.read(large_owners)
        held = await self._call("survey", set(before))
        after = await self._store.read(large_owners)
        self._surplus, self.shrunk = held.keys() - after.keys(), False
        self._filling = {
            owner_id: 0
            for owner_id, count in after.items()
            if held.get(owner_id) is None or held[owner_id] < min(count, before[owner_id])
        }

    async def add(self, owner_id: int, vectors: dict[int, bytes]) -> None:
        if not await self._call("add", owner_id, vectors):
            self._filling[owner_id] = 0

    async def remove(self, owner_id: int, passage_ids: list[int] | None) -> None:
        """With None, the whole collection."""
        if await self._call("remove", owner_id, passage_ids):
            self.shrunk = True

    async def step(self) -> None:
        if self._surplus and not self._filling:
            await self.remove(self._surplus.pop(), None)
        for _ in range(BATCHES_A_STEP):
            if self._filling:
                await self._fill(*next(iter(self._filling.items())))

    async def _fill(self, owner_id: int, after: int) -> None:
        vectors = await self._store.read(_indexed_after, owner_id, after)
        if vectors is None:
            await self.remove(owner_id, None)
            del self._filling[owner_id]
            return
        if not after:
            await self._call("set_filling", owner_id, True)
        if vectors:
            self._filling[owner_id] = (
                max(vectors) if await self._call("add", owner_id, vectors) else 0
            )
        else:
            await self._call("set_filling", owner_id, False)
            del self._filling[owner_id]


def _indexed_after(db: Connection, owner_id: int, after: int) -> dict[int, bytes] | None:
    """None for an owner that is no longer large."""
    if not is_large(db, owner_id):
        return None
    return dict(_INDEXED_AFTER.run(db, owner=owner_id, after=after).fetchall())
