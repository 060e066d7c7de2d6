"""The notebook's background loops: opening the store, writing, learning, indexing and compacting.

Only a flood of requests waits for a loop. A failure ends none: it is noted, and tried again.
"""

import asyncio
import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from senter_proxy.failure import Unavailable
from senter_proxy.models.roster import Models
from senter_proxy.notebook.content.erasures import latest_erasure
from senter_proxy.notebook.learning.learner import Learner
from senter_proxy.notebook.load_meter import LoadMeter
from senter_proxy.notebook.maintenance import ageing
from senter_proxy.notebook.orders import Orders
from senter_proxy.notebook.problems import Problems
from senter_proxy.notebook.search.vector_index import VectorIndex, count_waiting
from senter_proxy.notebook.store.database import Absent, Database
from senter_proxy.notebook.store.location import Location
from senter_proxy.notebook.waiting import wait_at_most
from senter_proxy.notebook.writing.exchange import Recorded
from senter_proxy.notebook.writing.pacing import Pacing, backlog_of
from senter_proxy.notebook.writing.queue import WriteQueue
from senter_proxy.notebook.writing.summariser import Summariser
from senter_proxy.policy.schema import Policy
from senter_proxy.supervision import stop, supervised

POLL_S = 1.0  # other replicas and the command line write to the store too
REOPEN_S = ORDERS_S = 5.0


class Upkeep:
    def __init__(
        self, home: Path, models: Models, indexed: bool, clock: Callable[[], float]
    ) -> None:
        self.database: Database | None = None
        self.index: VectorIndex | None = None
        self.learner: Learner | None = None
        self.summariser: Summariser | None = None
        self.erasure = 0  # the latest that is known here
        self.problems = Problems()
        self.queue = WriteQueue(
            self.store, self.after_writing, partial(self.problems.failed, "write")
        )
        self.orders = Orders(
            home, self.store, self.queue.drained, self.notice_changes, self.understood
        )
        self.pacing = Pacing(self._backlog_of)
        self._models, self._indexed, self._clock = models, indexed, clock
        self._load = LoadMeter(lambda: self.queue.added)
        self._tried_to_open = asyncio.Event()
        self._changed = asyncio.Event()
        self._loops: list[asyncio.Task[None]] = []
        self._compacting = asyncio.Lock()
        self._compacted_at = 0.0

    def follow(self, policy: Policy, may_create: bool) -> None:
        self._policy, self._may_create = policy, may_create
        self._changed.set()

    def start(self, location: Location) -> None:
        self._loops += [
            supervised("notebook writer", self._write),
            supervised("notebook opener", partial(self._open_and_maintain, location)),
        ]

    def store(self) -> Database:
        if self.database is None:
            raise Unavailable(self.problems.first or "the notebook is not open")
        return self.database

    @property
    def ready(self) -> bool:
        child = self.index.child if self.index else None
        index_settled = child is None or child.ready or child.problem is not None
        return not self._loops or (self._tried_to_open.is_set() and index_settled)

    async def opening(self) -> None:
        if self._loops:
            await self._tried_to_open.wait()

    async def backlog(self) -> int:
        unwritten, unindexed = len(self.queue), 0
        if self.database and self.index:
            with contextlib.suppress(Unavailable):
                unindexed = await self.database.read(count_waiting)
        if self.learner:
            with contextlib.suppress(Unavailable):
                unindexed += await self.learner.backlog()
        return unwritten + unindexed + (self.index.unsettled if self.index else 0)

    async def finish_indexing(self) -> None:
        """However busy the proxy is. It gives up if the store or the index is failing."""
        if self.database and self.index:
            await self._compact_if_due(self.database)
        while (
            self.index
            and self.index.child.ready
            and not (self.problems.first or self.index.problem)
            and (waiting := await self.backlog())
        ):
            self._load.relax()
            if self.learner:
                self.learner.hurry()
            self._changed.set()
            await asyncio.sleep(min(1.0, 0.004 + 0.0004 * waiting))

    async def finish_learning(self) -> None:
        """However busy the proxy is. It gives up if the store or the tagger is failing."""
        while self.learner and not self.problems.first and await self.learner.backlog():
            self.learner.hurry()
            await asyncio.sleep(0.005)

    async def understood(self, owner_key: str, patience: float) -> bool:
        """False if, after that long, the tagger is still reading what the owner has said."""
        return self.learner is None or await self.learner.understood(owner_key, patience)

    def after_writing(self, done: list[Recorded]) -> None:
        self.problems.succeeded("write")
        self._changed.set()
        if self.learner:
            self.learner.nudge()
        if self.summariser and self._models.llm and self._models.llm.ready:
            for recorded in done:
                self.summariser.consider(recorded, self._models.llm, self._policy.senter.summaries)

    async def notice_changes(self) -> None:
        if self.database:
            await self._read_erasure(self.database)
            self._changed.set()
        if self.learner:
            self.learner.nudge()

    def saw_erasure(self, erasure: int) -> None:
        self.erasure = max(self.erasure, erasure)

    async def close(self) -> None:
        await stop(*self._loops)
        self.queue.abandon()
        if self.summariser:
            await self.summariser.close()
        if self.index:
            await self.index.child.close()
        if self.database:
            self.database.close()

    async def _backlog_of(self, owner_key: str) -> int:
        indexing = bool(self.index and self.index.child.ready and not self.index.problem)
        learning = self.learner is not None and self._models.has_tagger
        with contextlib.suppress(Unavailable):
            if not self.problems.first:
                return await self.store().read(backlog_of, owner_key, indexing, learning)
        return 0

    async def _write(self) -> None:
        await self._tried_to_open.wait()
        await self.queue.run()

    async def _open_and_maintain(self, location: Location) -> None:
        store = await self._open(location)
        self.summariser = Summariser(store)
        if self._indexed:
            self.index = VectorIndex(store, location.index, self._policy.senter.encoder)
            self.learner = Learner(
                store,
                self._models,
                LoadMeter(lambda: self.queue.added),
                lambda: self._policy.notebook.learn,
                self.notice_changes,
            )
            await self._resume_orders()  # before any request is answered from the store
        self._tried_to_open.set()
        if store.shared:
            self._loops.append(supervised("store watcher", partial(self._watch, store)))
        if self.index and self.learner:
            self._loops += [
                supervised("learner", partial(self.learner.run, self.problems)),
                supervised("indexer", partial(self._index, store, self.index)),
                supervised("orders", self._look_for_orders),
                supervised("compaction", partial(self._compact, store)),
            ]

    async def _open(self, location: Location) -> Database:
        while self.database is None:
            try:
                database = await asyncio.to_thread(Database, location.store, self._may_create)
                await self._read_erasure(database)
                self.database = database
            except Exception as error:
                if not isinstance(error, Absent):
                    self.problems.failed("open", error)
                self._tried_to_open.set()
                self._changed.clear()
                await wait_at_most(self._changed, REOPEN_S)
        self.problems.succeeded("open")
        return self.database

    async def _look_for_orders(self) -> None:
        while True:
            await asyncio.sleep(ORDERS_S)
            await self._resume_orders()

    async def _resume_orders(self) -> None:
        with self.problems.caught("orders"):
            await self.orders.resume(self._clock())

    async def _watch(self, store: Database) -> None:
        while True:
            with self.problems.caught("watch"):
                await store.watch()
            await asyncio.sleep(POLL_S)

    async def _index(self, store: Database, index: VectorIndex) -> None:
        while True:
            await self._load.lull()
            self._changed.clear()
            with self.problems.caught("upkeep"):
                await self._read_erasure(store)
                if index.child.ready and await index.catch_up():
                    continue
            await wait_at_most(self._changed, POLL_S)

    async def _compact(self, store: Database) -> None:
        while True:
            await self._compact_if_due(store)
            await asyncio.sleep(POLL_S)

    async def _compact_if_due(self, store: Database) -> None:
        async with self._compacting:
            settings, now = self._policy.notebook, self._clock()
            hours = settings.compact_every_hours if self._policy.running_mode.acts else None
            with self.problems.caught("compact"):
                if hours and now - self._compacted_at > hours * 3600:
                    is_ours = await store.write(ageing.take_turn, hours)
                    self._compacted_at = now
                    if is_ours:
                        await store.job(_compact, store, now, settings.retention_days)

    async def _read_erasure(self, store: Database) -> None:
        self.saw_erasure(await store.read(latest_erasure))


def _compact(store: Database, now: float, retention_days: float | None) -> None:
    done = store.in_steps(ageing.compacting, now, retention_days)
    if done.folded or retention_days:  # an earlier one may have been cut short after erasing
        store.give_space_back()
