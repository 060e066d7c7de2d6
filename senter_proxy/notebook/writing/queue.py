"""Exchanges on their way into the store: each owner's in order, and the owners in turn.

Short ones share a transaction. A long one is written in slices, with the others' in between.
An owner who is far ahead of the store is slowed by `room`. Exchanges wait for a store that is
slow or failing, and are dropped only when they would fill `MOST_HELD`, or cannot be stored at all.
"""

import asyncio
import time
from collections.abc import Callable

from senter_proxy.failure import Unavailable, describe
from senter_proxy.notebook.store.database import Busy, Database, Refused
from senter_proxy.notebook.store.slices import SLICE_S, pause_after
from senter_proxy.notebook.waiting import wait_at_most
from senter_proxy.notebook.writing.exchange import Recorded
from senter_proxy.notebook.writing.lanes import Lanes, Pending
from senter_proxy.notebook.writing.losses import Losses
from senter_proxy.notebook.writing.transactions import Written, write_short, write_slice

ROOM = 8 * 2**20  # bytes of one owner's, from which that owner is slowed
MOST_HELD = 256 * 2**20  # bytes
STUCK_S = 1.0  # with no progress, after which nobody is kept waiting for the store
SLOW_S = 5.0  # with no progress, after which /health says so
HOLD_S, LONGEST_HOLD_S = 0.02, 10.0  # of one request
BATCH = 16
COMPANY_S = 1.0  # after an arrival, during which long work leaves half of the time to requests
REST_ALONE = 0.2  # of the usual pause, at other times
ON_SERVER_S = 0.04  # a slice in PostgreSQL, where taking up a history costs a dozen round trips
FLUSH_EVERY = 40  # transactions
RETRY_S = 1.0


class WriteQueue:
    def __init__(
        self,
        store: Callable[[], Database],
        on_written: Callable[[list[Recorded]], None],
        on_failure: Callable[[Exception], None],
    ) -> None:
        self._store, self._on_written, self._on_failure = store, on_written, on_failure
        self.losses = Losses()
        self._lanes = Lanes()
        self._in_hand: list[Pending] = []
        self._failures = self._unflushed = 0
        self._failing = False
        self._added_at = self._moved_at = self._next_slice_at = 0.0
        self._arrived, self._urgent, self._moved = asyncio.Event(), asyncio.Event(), asyncio.Event()

    def __len__(self) -> int:
        return self._lanes.count

    @property
    def added(self) -> int:
        return self._lanes.added

    @property
    def stalled_s(self) -> float:
        """For how long something has waited while nothing was written."""
        return time.monotonic() - self._moved_at if len(self) else 0.0

    @property
    def delay(self) -> str | None:
        if self._failing or self.stalled_s < SLOW_S:
            return None
        return f"the store is busy or slow: nothing has been written for {self.stalled_s:.0f} s"

    def add(self, pending: Pending) -> None:
        self._added_at = time.monotonic()
        if not len(self):
            self._moved_at = self._added_at
        self._lanes.add(pending)
        while self._lanes.weight > MOST_HELD and len(self) > 1:
            if not (dropped := self._lanes.most_dispensable(spared=self._in_hand)):
                break
            self._drop(dropped, "overflow", "too much is waiting for the store")
        self._arrived.set()

    async def room(self, owner_key: str) -> None:
        until, room = time.monotonic() + LONGEST_HOLD_S, ROOM
        while self._is_behind(owner_key, room) and time.monotonic() < until:
            if self._failing or self.stalled_s > STUCK_S:
                return
            # Woken at every transaction, a crowd would take the time that the writer needs.
            await asyncio.sleep(HOLD_S)
            room = ROOM - ROOM // 8

    async def drained(self, owner_key: str | None = None) -> bool:
        """Wait for what that owner, or anyone, added before now. False if the store fails first."""
        added, failures = self.added, self._failures
        for key in self._lanes.owners if owner_key is None else [owner_key]:
            while self._lanes.holds(key, added):
                if self._failures != failures:
                    return False
                self._urgent.set()
                await self._moved.wait()
        return True

    def abandon(self) -> None:
        """Once `run` has been stopped for good."""
        if len(self):
            self.losses.count("shutdown", "the proxy stopped before the store took them", len(self))
        self.losses.report()

    async def run(self) -> None:
        while True:
            self._arrived.clear()
            try:
                await self._take_turn()
            except Busy:
                self._in_hand = []  # it has waited for the lock, and waits again
            except Exception as error:
                self._failing, self._failures, self._in_hand = True, self._failures + 1, []
                self._on_failure(error)
                self._urgent.clear()
                self._wake()
                await wait_at_most(self._urgent, RETRY_S)
            await asyncio.sleep(0)

    def _is_behind(self, owner_key: str, room: int) -> bool:
        is_crowded = self._lanes.weight > MOST_HELD / 2
        behind = self._lanes.queued_behind(owner_key)
        return behind > room or (is_crowded and self._lanes.has_full_share(owner_key))

    async def _take_turn(self) -> None:
        if batch := self._lanes.next_together(BATCH):
            await self._write_together(batch)
        long, pause = self._lanes.next_alone(), self._next_slice_at - time.monotonic()
        if long and pause <= 0:
            await self._write_slice(long)
        elif not batch:
            await (wait_at_most(self._arrived, pause) if long else self._arrived.wait())

    async def _write_together(self, batch: list[Pending]) -> None:
        self._in_hand = batch
        for pending in list(batch):
            try:
                pending.exchange = pending.exchange or await pending.make()
            except Exception as error:
                batch.remove(pending)
                self._drop(pending, "unwritable", describe(error))
        store = self._store()
        try:
            written = await write_short(store, batch)
        except Exception as error:
            if _blames_the_store(error):
                raise
            for pending in batch:
                pending.alone = True
            return
        self._finish(written)
        self._unflushed = (self._unflushed + 1) % FLUSH_EVERY
        if not self._unflushed:
            await store.flush()

    async def _write_slice(self, pending: Pending) -> None:
        self._in_hand, began = [pending], time.monotonic()
        store, has_company = self._store(), began - self._added_at < COMPANY_S
        # A request shares the interpreter with the slice that it meets, unless that mostly waits.
        seconds = ON_SERVER_S if store.shared else SLICE_S / 2 if has_company else SLICE_S
        try:
            recorded = await store.write(write_slice, pending, seconds)
        except Exception as error:
            if _blames_the_store(error):
                raise
            self._drop(pending, "unwritable", describe(error))
            return
        if recorded.stopped_at:
            pause = pause_after(time.monotonic() - began) * (1 if has_company else REST_ALONE)
            self._next_slice_at = time.monotonic() + pause
        self._finish([(pending, recorded)])

    def _finish(self, written: Written) -> None:
        self._in_hand = []
        for pending, recorded in written:
            self._lanes.served(pending.owner_key)
            pending.stopped_at = recorded.stopped_at
            if not recorded.stopped_at:
                self._lanes.remove(pending)
        if written:
            self._failing, self._moved_at = False, time.monotonic()
            self._wake()
            self._on_written([recorded for _, recorded in written])

    def _drop(self, pending: Pending, kind: str, cause: str) -> None:
        self._lanes.remove(pending)
        self.losses.count(kind, cause)
        self._wake()

    def _wake(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()


def _blames_the_store(error: Exception) -> bool:
    """If not, the fault lies with an exchange, and trying again would hold up all behind it."""
    return isinstance(error, Unavailable) and not isinstance(error, Refused)
