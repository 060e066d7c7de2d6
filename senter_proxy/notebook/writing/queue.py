"""Exchanges on their way into the store: in order, several to a transaction, in bounded memory.

While the store works nothing is dropped, and `room` slows the intake instead. While it fails,
exchanges wait for it up to a limit, and then the oldest go. Little is lost even so, since clients
resend their history with the next request.
"""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import islice

import structlog
from sqlalchemy import Connection

from senter_proxy.failure import Unavailable, describe
from senter_proxy.notebook.content.erasures import latest_erasure
from senter_proxy.notebook.content.ledgers import save_ledger
from senter_proxy.notebook.store.database import Database, Refused
from senter_proxy.notebook.waiting import wait_at_most
from senter_proxy.notebook.writing.exchange import Exchange, Recorded
from senter_proxy.notebook.writing.recording import is_short_work, record

log = structlog.get_logger()

# A waiting request is held as bytes, as JSON and as messages, beside its plan.
COPIES, OVERHEAD = 4, 16_000
ROOM = 8 * 2**20  # bytes, from which the intake is slowed
MOST_HELD = 32 * 2**20  # bytes, while the store is failing
STUCK_S = 1.0  # with no progress, after which a store counts as failing
BATCH = 16
SLICE_S = 0.006  # of the event loop's time, after which a transaction takes no more
FLUSH_EVERY = 40  # transactions
RETRY_S = 1.0


@dataclass
class Pending:
    make: Callable[[], Awaitable[Exchange]]
    ledger: str | None
    size: int  # of the request, in bytes
    erasure: int  # the latest that was known when it ended
    exchange: Exchange | None = None

    @property
    def weight(self) -> int:
        return self.size * COPIES + len(self.ledger or "") + OVERHEAD

    def write(self, db: Connection) -> Recorded:
        assert self.exchange
        history = self.exchange.history
        overtaken = latest_erasure(db, history.owner_key) > self.erasure
        recorded = record(db, self.exchange, overtaken)
        if self.ledger:
            save_ledger(db, history, self.ledger)
        return recorded


class WriteQueue:
    def __init__(
        self,
        store: Callable[[], Database],
        on_written: Callable[[list[Recorded]], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self._store, self._on_written, self._on_failure = store, on_written, on_failure
        self.added = 0
        self._waiting: deque[Pending] = deque()
        self._batch: deque[Pending] = deque()
        self._weight = 0
        self._failures = 0
        self._failing = False
        self._moved_at = 0.0
        self._unflushed = 0
        self._arrived, self._urgent, self._moved = asyncio.Event(), asyncio.Event(), asyncio.Event()

    def __len__(self) -> int:
        return len(self._waiting) + len(self._batch)

    def add(self, pending: Pending) -> None:
        if not len(self):
            self._moved_at = time.monotonic()
        self._waiting.append(pending)
        self._weight += pending.weight
        self.added += 1
        while self._weight > MOST_HELD and self._is_stuck and self._waiting:
            self._weight -= self._waiting.popleft().weight
        self._arrived.set()

    async def room(self) -> None:
        while self._weight > ROOM and not self._is_stuck:
            self._urgent.set()
            await wait_at_most(self._moved, STUCK_S)

    async def drained(self, owner_key: str | None = None) -> bool:
        """Wait for all that was added before now. False if the store fails first."""
        added, failures = self.added, self._failures
        while self.added - len(self) < added:
            if self._failures != failures:
                return False
            self._urgent.set()
            await self._moved.wait()
        return True

    async def run(self) -> None:
        while True:
            if not len(self):
                self._arrived.clear()
                self._urgent.clear()
                await self._arrived.wait()
            try:
                await self._fill_batch()
                await self._write_batch()
            except Exception as error:
                self._failing, self._failures = True, self._failures + 1
                self._on_failure(error)
                self._urgent.clear()
                self._wake()
                await wait_at_most(self._urgent, RETRY_S)
            await asyncio.sleep(0)

    @property
    def _is_stuck(self) -> bool:
        return self._failing or time.monotonic() - self._moved_at > STUCK_S

    async def _fill_batch(self) -> None:
        while self._waiting and len(self._batch) < BATCH:
            self._batch.append(pending := self._waiting.popleft())
            try:
                pending.exchange = await pending.make()
            except Exception as error:
                self._skip(self._batch.pop(), error)

    async def _write_batch(self) -> None:
        store = self._store()
        if not store.shared and self._write_at_once(store):
            self._unflushed += 1
            if self._unflushed >= FLUSH_EVERY:
                self._unflushed = 0
                await store.flush()
            return
        count = len(self._batch) if store.shared else min(1, len(self._batch))
        if count > 1:
            with contextlib.suppress(_Unwritable):
                await self._write_in_thread(store, count)
                return
        for _ in range(count):
            try:
                await self._write_in_thread(store, 1)
            except _Unwritable as unwritable:
                self._skip(self._batch.popleft(), unwritable.__cause__ or unwritable)

    def _write_at_once(self, store: Database) -> bool:
        """False for work that is long, must wait or fails: a thread then takes it on."""
        done, until = [], time.perf_counter() + SLICE_S
        try:
            with store.at_once(writing=True) as db:
                for pending in self._batch:
                    assert pending.exchange
                    if time.perf_counter() > until or not is_short_work(db, pending.exchange):
                        break
                    done.append(pending.write(db))
        except Exception:
            return False
        if done:
            self._finish(done)
        return bool(done)

    async def _write_in_thread(self, store: Database, count: int) -> None:
        entries = list(islice(self._batch, count))
        try:
            done = await store.write(lambda db: [pending.write(db) for pending in entries])
        except Exception as error:
            if isinstance(error, Unavailable) and not isinstance(error, Refused):
                raise
            raise _Unwritable from error
        self._finish(done)

    def _finish(self, done: list[Recorded]) -> None:
        self._weight -= sum(self._batch.popleft().weight for _ in done)
        self._failing, self._moved_at = False, time.monotonic()
        self._on_written(done)
        self._wake()

    def _skip(self, pending: Pending, error: BaseException) -> None:
        log.error("one exchange could not be stored", cause=describe(error))
        self._weight -= pending.weight
        self._wake()

    def _wake(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()


class _Unwritable(Exception):
    """The fault lies with an exchange, so trying again would hold up all that follow it."""
