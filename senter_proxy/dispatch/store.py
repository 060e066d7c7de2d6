"""What dispatch keeps across restarts and shares with replicas: spending, and marks on replies.

It holds no text, and lies apart from the notebook, so that it also serves in `off`, and no
restore or failure of the notebook opens a budget.
"""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import structlog

from senter_proxy.dispatch import tables
from senter_proxy.dispatch.tables import DAY, Charges, Marked
from senter_proxy.failure import Unavailable, describe
from senter_proxy.notebook.store.database import Database
from senter_proxy.supervision import supervised

log = structlog.get_logger()

T = TypeVar("T")

PATIENCE_S = 2.0
AGAIN_S = 1.0  # after a failure, reads fail at once for this long
MOST_WAITING = 50_000  # marks


class DispatchStore:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.problem: str | None = None
        self._clock = clock
        self._place: Path | str | None = None
        self._database: Database | None = None
        self._charges: Charges = defaultdict(float)
        self._marks: Marked = {}
        self._writing: asyncio.Task[None] | None = None
        self._written = asyncio.Condition()
        self._begun = self._ended = 0  # rounds of writing
        self._pruned_on = 0

    def use(self, place: Path | str) -> None:
        """The first place stays, as the notebook's does."""
        if self._place is None:
            self._place = place
            self._write_soon()

    def charge(self, owner: str, day: int, upstream: str, amount: float) -> None:
        self._charges[owner, day, upstream] += amount
        self._write_soon()

    def mark(self, key: str, mark: str, until: float | None) -> None:
        if len(self._marks) < MOST_WAITING:
            self._marks[key] = mark, until
        self._write_soon()

    async def read(self, work: Callable[..., T], *args: object, fresh: bool = False) -> T | None:
        """None where there is no store. `fresh`: after all that has been added here."""
        if self._place is None:
            return None
        try:
            async with asyncio.timeout(PATIENCE_S):
                if fresh or self._database is None:
                    await self._caught_up()
                if self.problem or self._database is None:
                    raise Unavailable(self.problem)
                return await self._database.read(work, *args)
        except (TimeoutError, Unavailable) as error:
            self._failed(str(error) or "the store does not answer")
            self._write_soon()
            raise Unavailable(self.problem) from None

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_S):
                await self._caught_up()
        if self._writing:
            self._writing.cancel()
        if self._database:
            self._database.close()

    async def _caught_up(self) -> None:
        """Later additions are not waited for, so a busy proxy still gets there."""
        wanted = self._begun + bool(self._charges or self._marks or not self._database)
        async with self._written:
            await self._written.wait_for(
                lambda: self.problem or not self._is_writing or self._ended >= wanted
            )

    @property
    def _is_writing(self) -> bool:
        return self._writing is not None and not self._writing.done()

    def _write_soon(self) -> None:
        if self._place is not None and not self._is_writing:
            self._writing = supervised("dispatch writer", partial(self._write, self._place))

    async def _write(self, place: Path | str) -> None:
        while self._charges or self._marks or self.problem or self._database is None:
            await self._write_once(place)
            async with self._written:
                self._written.notify_all()
            if self.problem:
                await asyncio.sleep(AGAIN_S)

    async def _write_once(self, place: Path | str) -> None:
        charges, marked, now = self._charges, self._marks, self._clock()
        self._charges, self._marks = defaultdict(float), {}
        self._begun += 1
        try:
            self._database = self._database or await asyncio.to_thread(_opened, place)
            if self._pruned_on != now // DAY:
                await self._database.write_out_of_turn(lambda db: tables.prune(db, now))
                self._pruned_on = int(now // DAY)
            await self._database.write_out_of_turn(lambda db: tables.add(db, charges, marked))
            self.problem = None
        except Exception as error:
            self._failed(describe(error))
            self._marks = marked | self._marks
            for key, amount in charges.items():
                self._charges[key] += amount
        self._ended += 1

    def _failed(self, cause: str) -> None:
        if self.problem is None:
            log.error("the dispatch store fails; budgets and private rules close", cause=cause)
        self.problem = cause


def _opened(place: Path | str) -> Database:
    database = Database(place, as_found=True)
    try:
        database.ensure(tables.metadata)
    except Unavailable:
        database.close()
        raise
    return database
