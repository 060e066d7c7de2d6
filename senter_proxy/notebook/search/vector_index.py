"""Searching by meaning, and keeping Chroma in step with the store, which is the truth.

A passage is `indexed` once it has a vector, which its owner's collection, if any, has been given.
"""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import structlog
from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from senter_proxy.failure import Unavailable
from senter_proxy.models.child import Child
from senter_proxy.notebook.content.passages import TEXT
from senter_proxy.notebook.content.sessions import everything_of
from senter_proxy.notebook.search.owner_collections import BATCH, OwnerCollections
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import scan_vectors
from senter_proxy.notebook.search.sizes import is_large
from senter_proxy.notebook.store import leases
from senter_proxy.notebook.store.database import Database
from senter_proxy.notebook.store.prepared import Prepared, Record
from senter_proxy.notebook.store.tables import moments, passages, removed_passages

log = structlog.get_logger()

MOST_SCANNED = 50_000  # of an owner's newest vectors, while its collection is being filled
STALL_S = 30.0
SEARCH_WAIT_S = 0.15
A_PASSAGE_S = 0.004  # to encode, at least
LONGEST_POLL_S = 0.1
DUTY_S = 10.0  # how long the other replicas leave indexing to one that has gone quiet
SURVEY_S = 600.0  # a server may lose its data at any time

_WAITING = [
    Prepared(query.limit(BATCH))
    for query in (
        select(removed_passages),
        select(*passages.c["id", "owner_id", "vector"], moments.c.origin, TEXT.label("text"))
        .where(~passages.c.indexed, moments.c.id == passages.c.moment_id)
        .order_by(passages.c.id.desc()),
    )
]


class _IndexFailed(Unavailable):
    pass


class VectorIndex:
    def __init__(self, database: Database, place: Path | str | None, encoder: str) -> None:
        """`place` is a folder or a server's URL. With none, vectors are only made and stored."""
        self.searches = place is not None
        self.unembedded: Collection[str] = ()  # origins that are then found only by their words
        self._database = database
        worker = "senter_proxy.notebook.search.chroma_worker:ChromaWorker"
        self.child = Child("index", worker, place, database.identity, encoder, stall_s=STALL_S)
        self._failure: str | None = None
        self._replica = secrets.token_hex(8)
        self._has_indexed = False
        self._collections = OwnerCollections(database, self._call)
        self._surveyed: tuple[int, float] | None = None  # which of the child's starts, till when

    @property
    def problem(self) -> str | None:
        return self.child.problem or self._failure

    @property
    def unsettled(self) -> int:
        """Collections still to be filled or dropped. A survey that is due may find one."""
        return 0 if self.problem else self._collections.waiting or int(self._needs_survey())

    async def nearest(self, owner_id: int, query: Query) -> dict[int, float]:
        """For a large owner it is empty while the index is away; a search then goes by words."""
        if await self._database.read(is_large, owner_id):
            if (found := await self._ask_chroma(owner_id, query)) is not None:
                return found
            self._collections.note_missing(owner_id)
        return await self._database.read(scan_vectors, everything_of(owner_id), query, MOST_SCANNED)

    async def catch_up(self) -> bool:
        """Do one batch of what is waiting. Returns whether there was any."""
        worked = False
        try:
            # First, so that small owners are served while a server is away.
            worked = await self._index_batch()
            worked |= await self._settle_collections()
        except _IndexFailed as error:
            if self._failure is None and self.child.ready:
                log.warning("the index is failing; searches go by words", cause=str(error))
            self._failure, self._surveyed = str(error), None
        else:
            self._failure = None
        return worked

    async def _ask_chroma(self, owner_id: int, query: Query) -> dict[int, float] | None:
        if self._failure:
            return {}
        try:
            async with asyncio.timeout(SEARCH_WAIT_S):
                found: dict[int, float] | None = await self.child.call(
                    "nearest", owner_id, query.vector, query.depth
                )
        except TimeoutError:
            return {}
        except Unavailable:
            self._surveyed = None
            return {}
        return found

    def _needs_survey(self) -> bool:
        start, until = self._surveyed or (None, 0.0)
        is_stale = start != self.child.starts or time.monotonic() > until
        return self.searches and (is_stale or self._collections.shrunk)

    async def _settle_collections(self) -> bool:
        collections = self._collections
        if not collections.waiting:
            # Not between the batches of one removal, which would have the rest copied for nothing.
            if not self._needs_survey() or await self._database.read(_is_removing):
                return False
            surveyed = (self.child.starts, time.monotonic() + SURVEY_S)
            await collections.survey()
            self._surveyed = surveyed
        if collections.waiting and self._database.shared and not await self._take_duty():
            collections.leave_to_another()
            self._surveyed = (self.child.starts, time.monotonic() + DUTY_S)  # it may die midway
        if not collections.waiting:
            return False
        await collections.step()
        return True

    async def _index_batch(self) -> bool:
        store = self._database
        removed, new_passages, large = await store.read(_waiting, self._replica)
        if not (removed or new_passages):
            return False
        if store.shared and not await self._take_duty():
            return False
        for owner_id, rows in _by_owner(removed).items():
            ids = [row.passage_id for row in rows] if owner_id in large else None
            await self._collections.remove(owner_id, ids)
        vectors = await self._vectors(new_passages)
        for owner_id, rows in _by_owner(new_passages).items():
            own = {row.id: vectors[row.id] for row in rows if row.id in vectors}
            if own and self.searches and owner_id in large:
                await self._collections.add(owner_id, own)
        await store.write(_mark_done, removed, new_passages, vectors)
        return True

    async def _take_duty(self) -> bool:
        taken = await self._database.write(leases.take, "index", self._replica, DUTY_S)
        if taken and not self._has_indexed:
            self._has_indexed = True
            log.info("this replica indexes for the team")
        return taken

    async def _vectors(self, rows: list[Record]) -> dict[int, bytes]:
        vectors = {row.id: row.vector for row in rows if row.vector}
        wanted = (row for row in rows if not row.vector and row.origin not in self.unembedded)
        if texts := {row.id: row.text for row in wanted}:
            await self._call("begin_encoding", texts)
            pause, made = A_PASSAGE_S * (1 + len(texts)), None
            while made is None:
                await asyncio.sleep(min(pause, LONGEST_POLL_S))
                made = await self._call("encoded")
            vectors |= made
        return vectors

    async def _call(self, method: str, *arguments: Any) -> Any:
        try:
            return await self.child.call(method, *arguments, background=True)
        except Unavailable as error:
            raise _IndexFailed(str(error)) from None


def count_waiting(db: Connection) -> int:
    unindexed = select(func.count(passages.c.moment_id.distinct())).where(~passages.c.indexed)
    return db.scalar(unindexed) or 0


def _is_removing(db: Connection) -> bool:
    return db.scalar(select(removed_passages.c.id).limit(1)) is not None


def _waiting(db: Connection, replica: str) -> tuple[list[Record], list[Record], set[int]]:
    """Removed passages, new passages, and which of their owners are large."""
    is_ours = leases.is_free(db, "index", replica)
    removed, new_passages = (query.all(db) if is_ours else [] for query in _WAITING)
    # An owner that has become small loses its collection before that could miss a passage.
    new_passages = [] if removed else new_passages
    owners = {row.owner_id for row in (*removed, *new_passages)}
    return removed, new_passages, {each for each in owners if is_large(db, each)}


def _by_owner(rows: Sequence[Record]) -> dict[int, list[Record]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.owner_id].append(row)
    return grouped


def _mark_done(
    db: Connection,
    removed: list[Record],
    added: list[Record],
    of_passages: dict[int, bytes],
) -> None:
    db.execute(delete(removed_passages).where(removed_passages.c.id.in_([r.id for r in removed])))
    ids = [row.id for row in added]
    if rows := [{"key": key, "vector": of_passages.get(key), "indexed": True} for key in ids]:
        db.execute(update(passages).where(passages.c.id == bindparam("key")), rows)
    # One that was forgotten meanwhile may have been removed by another replica before we added it.
    present = set(db.scalars(select(passages.c.id).where(passages.c.id.in_(ids))))
    if gone := [{"owner_id": r.owner_id, "passage_id": r.id} for r in added if r.id not in present]:
        db.execute(insert(removed_passages), gone)
