"""The running proxy's notebook: written and indexed in the background, and never in the way.

When the store fails, the notebook says so once, and keeps trying.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Iterator

import structlog
from sqlalchemy import Connection

from senter_proxy.failure import Unavailable, describe
from senter_proxy.models.roster import Models
from senter_proxy.models.vectors import Vector
from senter_proxy.notebook.content.erasures import latest_erasure
from senter_proxy.notebook.content.history import History
from senter_proxy.notebook.content.items import Passage
from senter_proxy.notebook.content.ledgers import save_ledger
from senter_proxy.notebook.content.sessions import Place, locate
from senter_proxy.notebook.load_meter import LoadMeter
from senter_proxy.notebook.maintenance import ageing
from senter_proxy.notebook.search.ranking import Query
from senter_proxy.notebook.search.search import scan_vectors, search
from senter_proxy.notebook.search.vector_index import VectorIndex, count_waiting
from senter_proxy.notebook.store.database import Absent, Database
from senter_proxy.notebook.store.location import Location
from senter_proxy.notebook.waiting import wait_at_most
from senter_proxy.notebook.writing.queue import Pending, WriteQueue
from senter_proxy.notebook.writing.recording import Exchange, Recorded, record
from senter_proxy.notebook.writing.summariser import Summariser
from senter_proxy.policy.home import Home
from senter_proxy.policy.schema import Policy

log = structlog.get_logger()

POLL_S = 1.0  # other replicas and the command line write to the store too
REOPEN_S = 5.0
WRITE_WAIT_S = 0.2
CLOSE_WAIT_S = 10.0
USUAL_REQUEST = 20_000  # bytes
MOST_LEDGERS_WAITING = 256


class Notebook:
    def __init__(
        self, home: Home, models: Models, indexed: bool, clock: Callable[[], float], home_only: bool
    ) -> None:
        """Only one process may open the index. Without it, searches read the stored vectors."""
        self.erasure = 0  # the latest that is known here
        self.location: Location | None = None  # fixed once the store is in use
        self.database: Database | None = None
        self.index: VectorIndex | None = None
        self.summariser: Summariser | None = None
        self.opened = asyncio.Event()  # the first attempt has ended
        self._home, self._models, self._indexed, self._clock = home, models, indexed, clock
        self._home_only = home_only
        self._problems: dict[str, str] = {}  # by the work that met them
        self._queue = WriteQueue(lambda: self.store, self._written, self._write_failed)
        self._load = LoadMeter(lambda: self._queue.added)
        self._changed = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._handing_on: set[asyncio.Task[None]] = set()
        self._compacted_at = 0.0

    def follow(self, policy: Policy, may_create: bool) -> None:
        self._policy, self._may_create = policy, may_create
        wanted = self._wanted(policy)
        if not self._tasks and (may_create or wanted.may_exist):
            self.location = wanted
            self._tasks = [asyncio.create_task(work()) for work in (self._write, self._maintain)]
        elif self._tasks and wanted != self.location:
            log.warning("notebook.database_url and chroma_url take effect at the next start")
        self._changed.set()

    def may_exist(self, policy: Policy) -> bool:
        return self._wanted(policy).may_exist

    def _wanted(self, policy: Policy) -> Location:
        home = self._home
        return Location(home) if self._home_only else Location.of(home, policy.notebook)

    @property
    def problem(self) -> str | None:
        return next(iter(self._problems.values()), None)

    @property
    def shared(self) -> bool:
        return self.location is not None and self.location.database_url is not None

    @property
    def ready(self) -> bool:
        """Nothing is still loading. A part that failed to load is among the problems."""
        child = self.index.child if self.index else None
        index_settled = child is None or child.ready or child.problem is not None
        return not self._tasks or (self.opened.is_set() and index_settled)

    @property
    def store(self) -> Database:
        if self.database is None:
            raise Unavailable(self.problem or "the notebook is not open")
        return self.database

    async def opening(self) -> None:
        """Wait for the first attempt to open the store, if that is under way."""
        if self._tasks:
            await self.opened.wait()

    async def settled(self) -> None:
        await self.opening()
        if self.index:
            await self.index.child.settled()

    async def backlog(self) -> int:
        unwritten, unindexed = len(self._queue), 0
        if self.database and self.index:
            with contextlib.suppress(Unavailable):
                unindexed = await self.database.read(count_waiting)
        return unwritten + unindexed

    async def caught_up(self, vectors: bool = True) -> None:
        """For a replay, whose result must not depend on how far indexing has got."""
        await self._queue.drained()
        await asyncio.gather(*self._handing_on)
        while (
            vectors
            and self.index
            and self.index.child.ready
            and not (self.problem or self.index.problem)
            and (waiting := await self.backlog())
        ):
            self._load.relax()
            self._changed.set()
            await asyncio.sleep(min(1.0, 0.004 * waiting))

    def note(
        self,
        exchange: Callable[[], Awaitable[Exchange]],
        ledger: str | None,
        size: int = USUAL_REQUEST,
    ) -> None:
        """`exchange` is awaited just before it is written. `size` is its request's, in bytes."""
        # In a shared store the ledger has gone ahead, by `hand_on`.
        self._queue.add(Pending(exchange, None if self.shared else ledger, size, self.erasure))

    async def room(self) -> None:
        """Wait while the store works but is behind. Returns at once while it is failing."""
        await self._queue.room()

    def hand_on(self, history: History, ledger: str) -> None:
        """Store a ledger now, ahead of the queue: another replica may have the next request."""

        async def save() -> None:
            with contextlib.suppress(Unavailable):
                await self.store.write_out_of_turn(lambda db: save_ledger(db, history, ledger))

        if len(self._handing_on) < MOST_LEDGERS_WAITING:
            self._handing_on.add(saving := asyncio.create_task(save()))
            saving.add_done_callback(self._handing_on.discard)

    async def record(self, exchange: Exchange) -> None:
        """At once, for an answer that says it has been done."""
        self._written([await self.store.write(record, exchange)])

    async def erase(self, forget: Callable[[Connection], object]) -> None:
        await self.store.write(forget)
        await self.notice_changes()
        await self.store.clear_traces()

    async def notice_changes(self) -> None:
        if self.database:
            self.saw_erasure(await self.database.read(latest_erasure))
            self._changed.set()

    def saw_erasure(self, erasure: int) -> None:
        self.erasure = max(self.erasure, erasure)

    async def written(self) -> bool:
        """Wait briefly for what was said before now. A correction may be among it."""
        try:
            async with asyncio.timeout(WRITE_WAIT_S):
                return await self._queue.drained()
        except TimeoutError:
            return False

    async def locate(self, history: History) -> Place:
        with contextlib.suppress(Unavailable):
            return await self.locate_surely(history)
        return Place(None, history.apart)

    async def locate_surely(self, history: History) -> Place:
        """Raises if the store fails, which `locate` does not tell from an unknown owner."""
        if self.database is None:
            return Place(None, history.apart)
        return await self.database.read(locate, history)

    async def embed(self, text: str) -> Vector:
        return await self._models.embed(text[:600])

    async def query(self, text: str, now: float) -> Query:
        try:
            return Query(text, now, await self.embed(text))
        except Unavailable:
            return Query(text, now)

    async def search(self, place: Place, query: Query) -> list[Passage]:
        if place.owner_id is None:
            return []
        similar: dict[int, float] = {}
        if query.vector is not None and self.index and self.index.searches and not place.apart:
            similar = await self.index.nearest(place.owner_id, query)
        elif query.vector is not None:
            similar = await self.store.read(scan_vectors, place, query)
        return await self.store.read(search, place, query, similar)

    async def close(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(CLOSE_WAIT_S):
                await self.caught_up(vectors=False)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self.summariser:
            await self.summariser.close()
        if self.index:
            await self.index.child.close()
        if self.database:
            self.database.close()

    async def _write(self) -> None:
        await self.opened.wait()
        await self._queue.run()

    def _written(self, done: list[Recorded]) -> None:
        self._problems.pop("write", None)
        self._changed.set()
        if self.summariser and self._models.llm and self._models.llm.ready:
            for recorded in done:
                self.summariser.consider(recorded, self._models.llm, self._policy.senter.summaries)

    def _write_failed(self, error: Exception) -> None:
        self._failed("write", error)

    async def _maintain(self) -> None:
        assert self.location
        store = await self._open(self.location)
        self.summariser = Summariser(store)
        if self._indexed:
            self.index = VectorIndex(store, self.location.index, self._policy.senter.encoder)
        self.opened.set()
        async with asyncio.TaskGroup() as upkeep:
            if store.shared:
                upkeep.create_task(self._watch(store))
            if self.index:
                upkeep.create_task(self._tend(self.index))

    async def _open(self, location: Location) -> Database:
        while self.database is None:
            try:
                database = await asyncio.to_thread(Database, location.store, self._may_create)
                self.saw_erasure(await database.read(latest_erasure))
                self.database = database
            except Exception as error:
                if not isinstance(error, Absent):
                    self._failed("open", error)
                self.opened.set()
                self._changed.clear()
                await wait_at_most(self._changed, REOPEN_S)
        self._problems.pop("open", None)
        return self.database

    async def _watch(self, store: Database) -> None:
        while True:
            with self._reporting("watch"):
                await store.watch()
            await asyncio.sleep(POLL_S)

    async def _tend(self, index: VectorIndex) -> None:
        while True:
            await self._load.lull()
            self._changed.clear()
            with self._reporting("upkeep"):
                self.saw_erasure(await self.store.read(latest_erasure))
                await self._compact_if_due()
                if index.child.ready and await index.catch_up():
                    continue
            await wait_at_most(self._changed, POLL_S)

    async def _compact_if_due(self) -> None:
        settings, now = self._policy.notebook, self._clock()
        hours = settings.compact_every_hours if self._policy.running_mode.acts else None
        if hours and now - self._compacted_at > hours * 3600:
            self._compacted_at = now
            done = await self.store.write(ageing.compact_once, now, settings.retention_days, hours)
            if done and done.erased:
                await self.store.clear_traces()

    @contextlib.contextmanager
    def _reporting(self, work: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failed(work, error)
        else:
            self._problems.pop(work, None)

    def _failed(self, work: str, error: Exception) -> None:
        if not self._problems:
            log.error("the notebook is failing; requests go on without it", cause=describe(error))
        self._problems[work] = describe(error)
